/** What clicks and drags on the canvas do. The selection is kept here, since React Flow sees only mounted nodes. */

import type { FinalConnectionState, ReactFlowProps } from '@xyflow/react';
import type { MouseEvent as ReactMouseEvent, PointerEvent } from 'react';
import { attempt } from '../controls';
import { showQueue } from '../session/queues';
import { mayRunCommand } from '../state/access';
import { sameItem, select, selection, type Item } from '../session/selection';
import { openItem, showContextMenu } from './actions';
import { quickAdd, spliceEdits } from './editing/adding';
import { draw, moveEdit } from './editing/draw';
import { dropWire, dropWireEnd } from './editing/wiring';
import { settle, useGesture } from './gesture';
import { currentScene, onlyNode, selectedNodes } from './currentScene';
import { grown, shifted, type Box, type Point } from '../scene/geometry';
import { isWired, nodeAt, wireUnder } from '../scene/lookup';
import { isOverCanvas, pointOf, toFlow, trackPointer, viewport } from './view/camera';
import type { CanvasEdge, CanvasNode } from './view/elements';

const isSelected = (item: Item) => selection().some((each) => sameItem(each, item));
const wireItem = ({ id }: { id: string }): Item => ({ table: 'connections', id });
const placeOf = (event: MouseEvent | TouchEvent) =>
  pointOf('changedTouches' in event ? (event.changedTouches[0] ?? new MouseEvent('')) : event);

function click({ shiftKey, ctrlKey, metaKey }: ReactMouseEvent, item: Item) {
  if (!shiftKey && !ctrlKey && !metaKey) select(item);
  else select(isSelected(item) ? selection().filter((each) => !sameItem(each, item)) : [...selection(), item]);
}

function contextClick(event: ReactMouseEvent | MouseEvent, item?: Item) {
  event.preventDefault();
  if (!item || !isSelected(item)) select(item);
  attempt(showContextMenu(pointOf(event)));
}

/** Where the selection is once the node that is held has come to `position`. */
function draggedBoxes({ id, position }: CanvasNode): Map<string, Box> {
  const from = currentScene().nodes.get(id) ?? position;
  const by = { x: position.x - from.x, y: position.y - from.y };
  return new Map(
    selectedNodes().map(({ id: each, x, y, width, height }) => [each, shifted({ x, y, width, height }, by)]),
  );
}

/** Only a node with no wires of its own is spliced in, so that moving things about never rewires a flow. */
function spliceTarget(boxes: Map<string, Box>) {
  const node = onlyNode();
  const box = node && boxes.get(node.id);
  const fits = node && node.shape !== 'group' && node.inputs.length > 0 && node.outputs.length > 0 && !isWired(node);
  const wire = box && fits ? wireUnder(currentScene(), box) : undefined;
  return wire && node && box ? { wire, edits: () => spliceEdits(wire, node.id, box) } : undefined;
}

function dropNodes(held: CanvasNode) {
  const boxes = draggedBoxes(held);
  const splice = spliceTarget(boxes);
  return splice ? draw('Insert into connection', splice.edits()) : draw('Move', moveEdit(boxes));
}

/** React Flow ends the move of a wire's end as if it were a new wire, too. */
let movingWireEnd = false;

/** Two quick drags from one socket count as a double click where the second ends. */
let wireEndedAt = -Infinity;
const SAME_RELEASE_MILLIS = 100;

function endNewWire(event: MouseEvent | TouchEvent, { fromHandle }: FinalConnectionState) {
  const node = fromHandle && currentScene().nodes.get(fromHandle.nodeId);
  const socket = node?.[fromHandle?.type === 'source' ? 'outputs' : 'inputs'].find(({ id }) => id === fromHandle?.id);
  const place = placeOf(event);
  wireEndedAt = event.timeStamp;
  if (node && socket && !movingWireEnd && isOverCanvas(place)) attempt(dropWire(node, socket, toFlow(place)));
}

/** Wires that are only painted can be clicked as well. */
function paintedWireAt(point: Point) {
  const wire = wireUnder(currentScene(), grown({ ...point, width: 0, height: 0 }, Math.max(8, 4 / viewport().zoom)));
  return wire && wireItem(wire);
}

export const flowHandlers: ReactFlowProps<CanvasNode, CanvasEdge> = {
  onNodeClick: (event, { data }) => click(event, data.node.item),
  onNodeDoubleClick: (_, { data }) => openItem(data.node.item),
  onNodeContextMenu: (event, { data }) => contextClick(event, data.node.item),
  onEdgeClick: (event, edge) => click(event, wireItem(edge)),
  onEdgeDoubleClick: (_, { id }) => showQueue({ kind: 'connection', id }),
  onEdgeContextMenu: (event, edge) => contextClick(event, wireItem(edge)),
  onPaneClick: (event) => select(paintedWireAt(toFlow(pointOf(event)))),
  onPaneContextMenu: (event) => contextClick(event),

  onNodeDragStart(_, { id, data }) {
    if (!isSelected(data.node.item)) select(data.node.item);
    useGesture.setState({ hovered: id });
  },
  onNodeDrag(_, held) {
    const boxes = draggedBoxes(held);
    useGesture.setState({ boxes, spliceInto: spliceTarget(boxes)?.wire.id });
  },
  onNodeDragStop: (_, held) => void settle(dropNodes(held)),

  onConnectStart: (_, { nodeId }) => useGesture.setState({ hovered: nodeId ?? undefined }),
  onConnectEnd: endNewWire,
  // React Flow offers a wire's ends only if this is set. The drop is judged below, against whole nodes.
  onReconnect: () => undefined,
  onReconnectStart: () => (movingWireEnd = true),
  onReconnectEnd(event, { id }, fixedEnd) {
    movingWireEnd = false;
    const wire = currentScene().wires.get(id);
    if (wire) attempt(dropWireEnd(wire, fixedEnd === 'source' ? 'inputs' : 'outputs', toFlow(placeOf(event))));
  },

  onDoubleClick(event) {
    if (event.timeStamp - wireEndedAt < SAME_RELEASE_MILLIS || !mayRunCommand('draw.add')) return;
    if (event.target instanceof Element && event.target.matches('.react-flow__pane'))
      attempt(quickAdd(toFlow(pointOf(event))));
  },
};

export function followHover(event: PointerEvent, overview: boolean) {
  trackPointer(pointOf(event));
  if (event.buttons !== 0) return;
  const hovered = overview ? nodeAt(currentScene(), toFlow(pointOf(event)), 12)?.id : undefined;
  if (hovered !== useGesture.getState().hovered) useGesture.setState({ hovered });
}
