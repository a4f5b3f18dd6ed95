/** New nodes: dropped from the palette, chosen at the cursor, hung on a socket or spliced into a wire. */

import { openWizard } from '../../connectors/library';
import { choose, ComponentIcon, type Option } from '../../controls';
import type { Edit } from '../../generated';
import { exists, flowView, nodeItem, useFlowState } from '../../session/flow';
import { usePreferences } from '../../state/preferences';
import { focusInspector } from '../actions';
import { useGesture } from '../gesture';
import { currentScene } from '../currentScene';
import { right, toGrid, type Box, type Point } from '../../scene/geometry';
import { freeSpot, GAP, routeOf, wireUnder } from '../../scene/lookup';
import { sizeOf, type SceneNode, type SceneWire, type Socket } from '../../scene/scene';
import { cursor, focusCanvas, toWindow } from '../view/camera';
import { roomOnWire } from './arranging';
import { draw, moveEdit, selectNew, toPosition } from './draw';
import { freshName, partsOf, type Part } from './parts';

export const connectEdit = (output: Socket, to: string): Edit => ({
  op: 'connect',
  from: output.processor,
  on: [output.relationship],
  to,
});

/** The box of a part whose middle is at a point. */
export function boxAt(part: Part, middle: Point): Box {
  const { width, height } = sizeOf(part.shape);
  const snap = usePreferences.getState().snap ? toGrid : Math.round;
  return { x: snap(middle.x - width / 2), y: snap(middle.y - height / 2), width, height };
}

async function addConnector(title: string, text: string, place: Point) {
  const created = await draw(`Add ${title}`, [
    { op: 'paste', text, group: currentScene().group, at: toPosition(place) },
  ]);
  if (!created) return;
  selectNew(created.nodes);
  openWizard(created.nodes[0]);
}

/** `wire` gives the edits that join the new node up, in the same undo step. Resolves to its id, if it is no Connector. */
export async function addPart(part: Part, place: Point, wire: (id: string) => Edit[] = () => []) {
  if (part.text !== undefined) {
    await addConnector(part.title, part.text, place);
    return undefined;
  }
  const { flow } = flowView();
  const { id, name } = freshName(part.title, (wanted) => exists(flow, nodeItem(flow, wanted)));
  const where = { id, group: currentScene().group, at: toPosition(place) };
  const named = (table: string): Edit => ({ op: 'set', path: [table, id, 'name'], value: name });
  const adding: Edit[] =
    part.shape === 'note'
      ? [{ op: 'add-note', text: '', ...where }]
      : part.shape === 'group'
        ? [{ op: 'add-group', ...where }, named('groups')]
        : [{ op: 'add-processor', type: part.title, ...where }, named('processors')];

  if (!(await draw(`Add ${part.title}`, [...adding, ...wire(id)]))) return undefined;
  selectNew([id]);
  focusCanvas();
  if (part.shape === 'note') useGesture.setState({ editedNote: id });
  return id;
}

export const spliceEdits = (wire: SceneWire, node: string, box: Box): Edit[] => [
  { op: 'splice', connection: wire.id, node },
  moveEdit(roomOnWire(currentScene(), wire, node, box)),
];

export function wireToSplice(part: Part, box: Box) {
  return part.hasInput && part.hasOutput ? wireUnder(currentScene(), box) : undefined;
}

export function dropPart(part: Part, middle: Point) {
  const box = boxAt(part, middle);
  const wire = wireToSplice(part, box);
  return addPart(part, box, (id) => (wire ? spliceEdits(wire, id, box) : []));
}

const unblocked = (box: Box) => freeSpot(box, currentScene().nodes.values());

let lastAdded: Promise<unknown> = Promise.resolve();

/** Each waits for the one before, since its id and its place must be free of that one's too. */
export function addAtCursor(part: Part, middle = cursor()) {
  const added = lastAdded.then(() => addPart(part, unblocked(boxAt(part, middle))));
  lastAdded = added.catch(() => undefined);
  return added;
}

/** For someone who is typing, and will go on with the new component's first setting. */
export async function addAndConfigure(part: Part) {
  const id = await addAtCursor(part);
  if (id !== undefined && part.shape !== 'note') focusInspector('settings');
}

export function partOptions(fits: (part: Part) => boolean): Option<Part>[] {
  const { catalog, group } = useFlowState.getState();
  return partsOf(catalog, group !== undefined)
    .filter(fits)
    .map((part) => ({ ...part, value: part, icon: <ComponentIcon kind={part.kind} type={part.title} /> }));
}

export async function quickAdd(middle = cursor()) {
  const part = await choose({ label: 'Add a component', options: partOptions(() => true), at: toWindow(middle) });
  if (part) await addAtCursor(part, middle);
}

/** `input` is where the new node's input goes; without it, the node goes to the right of the first. */
export async function addAfter(
  node: SceneNode,
  output: Socket,
  input = { x: right(node) + GAP.x, y: node.y + sizeOf(node.shape).height / 2 },
) {
  const options = partOptions((part) => part.hasInput);
  const part = await choose({ label: `Send ${output.label} to a new component`, options, at: toWindow(input) });
  if (!part) return;
  const box = boxAt(part, { x: input.x + sizeOf(part.shape).width / 2, y: input.y });
  await addPart(part, unblocked(box), (id) => [connectEdit(output, id)]);
}

/** The new node's first ordinary relationship leads to `input`. */
export async function addBefore(input: Socket, output: Point) {
  const { types } = useFlowState.getState().catalog;
  const main = (part: Part) =>
    types[part.title]?.relationships.find(({ unconnected }) => unconnected === 'refused')?.name;
  const options = partOptions((part) => part.hasOutput && main(part) !== undefined);
  const part = await choose({ label: 'Add a component before it', options, at: toWindow(output) });
  if (!part) return;
  const box = boxAt(part, { x: output.x - sizeOf(part.shape).width / 2, y: output.y });
  await addPart(part, unblocked(box), (from) => [{ op: 'connect', from, on: [main(part) ?? ''], to: input.processor }]);
}

export async function insertOn(wire: SceneWire) {
  const middle = routeOf(currentScene(), wire).label;
  const options = partOptions((part) => part.hasInput && part.hasOutput);
  const part = await choose({ label: 'Insert a component into this connection', options, at: toWindow(middle) });
  if (!part) return;
  const box = boxAt(part, middle);
  await addPart(part, box, (id) => spliceEdits(wire, id, box));
}
