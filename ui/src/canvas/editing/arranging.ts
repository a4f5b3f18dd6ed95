/** New positions for nodes. These only compute; the caller makes the edit. */

import { boundsOf, right, toGrid, type Box } from '../../scene/geometry';
import type { Positions } from '../../scene/layout';
import { endsOf, GAP } from '../../scene/lookup';
import type { Scene, SceneNode, SceneWire } from '../../scene/scene';

type Axis = 'x' | 'y';

const EXTENT = { x: 'width', y: 'height' } as const;

const withAxis = ({ x, y }: Box, axis: Axis, value: number) => ({ x, y, [axis]: value });

/** `share` is 0 for the left or top edges, 0.5 for the middles and 1 for the far edges. */
export function aligned(nodes: SceneNode[], axis: Axis, share: number): Positions {
  const all = boundsOf(nodes);
  const extent = EXTENT[axis];
  return new Map(
    nodes.map((node) => [node.id, withAxis(node, axis, all[axis] + (all[extent] - node[extent]) * share)]),
  );
}

/** Equal gaps between the first and the last. */
export function distributed(nodes: SceneNode[], axis: Axis): Positions {
  const all = boundsOf(nodes);
  const extent = EXTENT[axis];
  const gap = (all[extent] - nodes.reduce((sum, node) => sum + node[extent], 0)) / (nodes.length - 1);
  const positions: Positions = new Map();
  let next = all[axis];
  for (const node of nodes.toSorted((a, b) => a[axis] - b[axis])) {
    positions.set(node.id, withAxis(node, axis, next));
    next += node[extent] + gap;
  }
  return positions;
}

/** Places a node that is spliced into a wire, and pushes what lies beyond it aside if there is no room. */
export function roomOnWire(scene: Scene, wire: SceneWire, id: string, box: Box): Positions {
  const [source, target] = endsOf(scene, wire);
  if (target.x < right(source)) return new Map([[id, box]]);
  const x = Math.max(box.x, toGrid(right(source) + GAP.x));
  const push = toGrid(x + box.width + GAP.x - target.x);
  const beyond =
    push > 0 ? [...scene.nodes.values()].filter((node) => node.x >= target.x && node.shape !== 'note') : [];
  return new Map([...beyond.map((node) => [node.id, { x: node.x + push, y: node.y }] as const), [id, { x, y: box.y }]]);
}
