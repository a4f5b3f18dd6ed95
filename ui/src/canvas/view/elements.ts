/** Chooses the nodes and wires that become elements, and puts them in React Flow's terms. */

import { Position, type Edge, type Node, type NodeHandle } from '@xyflow/react';
import type { Item } from '../../flow/items';
import { overlaps, type Point } from '../../scene/geometry';
import { obstaclesOf, routeOf, wiresNear } from '../../scene/lookup';
import type { Scene, SceneNode, SceneWire, Socket } from '../../scene/scene';
import { ZOOM } from './camera';
import type { Area } from './useArea';

export type CanvasNode = Node<{ node: SceneNode }>;
export type CanvasEdge = Edge<{ wire: SceneWire; path: string; label: Point }>;

export interface Selected {
  nodes: ReadonlySet<string>;
  wires: ReadonlySet<string>;
}

/** More nodes than this are painted when they are too small to read, and more than the second always. */
const ELEMENTS_WHEN_SMALL = 50;
const ELEMENTS_AT_MOST = 300;

export function selectedIn(items: Item[]): Selected {
  const idsIn = (...tables: Item['table'][]) =>
    new Set(items.filter(({ table }) => tables.includes(table)).map(({ id }) => id));
  return { nodes: idsIn('processors', 'groups', 'notes'), wires: idsIn('connections') };
}

/** Makes a value once for each key, so that React Flow sees what has not changed as the same. */
export function madeOnce<Key extends object, Value>(make: (key: Key) => Value) {
  const made = new WeakMap<Key, Value>();
  return (key: Key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}

const toNode = madeOnce((node: SceneNode): CanvasNode => {
  const { id, x, y, width, height, shape } = node;
  const handle = (socket: Socket): Omit<NodeHandle, 'type' | 'position' | 'x'> => ({
    id: socket.id,
    y: socket.y,
    width: 0,
    height: 0,
  });
  const handles: NodeHandle[] = [
    ...node.inputs.map((socket) => ({ ...handle(socket), type: 'target' as const, position: Position.Left, x: 0 })),
    ...node.outputs.map((socket) => ({
      ...handle(socket),
      type: 'source' as const,
      position: Position.Right,
      x: width,
    })),
  ];
  const zIndex = shape === 'note' ? -1 : 2;
  return {
    id,
    type: shape === 'group' ? 'processor' : shape,
    position: { x, y },
    width,
    height,
    measured: { width, height },
    handles,
    zIndex,
    data: { node },
  };
});

const edgeMaker = madeOnce((scene: Scene) => {
  const obstacles = obstaclesOf(scene);
  return madeOnce((wire: SceneWire): CanvasEdge => {
    const { path, label } = routeOf(scene, wire, obstacles);
    const { id, source, target, outputs, input } = wire;
    return {
      id,
      type: 'wire',
      source,
      target,
      sourceHandle: outputs[0].id,
      targetHandle: input.id,
      data: { wire, path, label },
    };
  });
});

export function elementsOf(scene: Scene, area: Area, selected: Selected, hovered: string | undefined) {
  const near = [...scene.nodes.values()].filter((node) => overlaps(node, area));
  const overview = near.length > (area.zoom < ZOOM.readable ? ELEMENTS_WHEN_SMALL : ELEMENTS_AT_MOST);
  const alone = (ids: ReadonlySet<string>) => (selected.nodes.size + selected.wires.size === 1 ? [...ids] : []);

  // The one selected item is always there: a screen reader describes it, and a drag holds on to it.
  const wires = new Set([
    ...(overview ? [] : wiresNear(scene, area)),
    ...alone(selected.wires).flatMap((id) => scene.wires.get(id) ?? []),
  ]);
  const ids = new Set([...(overview ? [] : near.map(({ id }) => id)), ...alone(selected.nodes), hovered]);
  for (const { source, target } of wires) ids.add(source).add(target);

  const nodes = [...scene.nodes.values()].filter(({ id }) => ids.has(id)).map(toNode);
  // Wires often share a socket, so only a selected one offers its ends.
  const edges = [...wires]
    .map(edgeMaker(scene))
    .map((edge) => (selected.wires.has(edge.id) ? { ...edge, reconnectable: true, zIndex: 3 } : edge));
  return { nodes, edges, overview };
}
