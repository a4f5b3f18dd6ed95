/** What both the pointer and the keyboard do with the selection. */

import { flushSync } from 'react-dom';
import { chooseCommand } from '../commands/registry';
import { focusField, type Path } from '../forms/settings';
import { showTab } from '../session/inspectorTab';
import { mayRunCommand } from '../state/access';
import { flowView, groupPath, openGroup, useFlowState } from '../session/flow';
import { usePreferences } from '../state/preferences';
import { reveal } from '../session/reveal';
import { select, selection, type Item } from '../session/selection';
import { draw } from './editing/draw';
import { useGesture } from './gesture';
import { currentScene, onlyNode, onlyWire, selectedNodes, selectedWires } from './currentScene';
import { boundsOf, centre, distance, grown, least, type Box, type Point } from '../scene/geometry';
import { neighbour, routeOf } from '../scene/lookup';
import { keepInView, viewBox } from './view/camera';

export function focusInspector(part: 'name' | 'settings') {
  flushSync(() => {
    usePreferences.setState({ inspectorOpen: true });
    if (part === 'settings') showTab('settings');
  });
  const inspector = document.querySelector<HTMLElement>('.shell-inspector');
  if (!inspector) return;
  const name = inspector.querySelector<HTMLInputElement>('[data-inspector-name]');
  // Off the canvas in any case, where the letters that follow would be commands.
  inspector.tabIndex = -1;
  inspector.focus();
  const fields = [...inspector.querySelectorAll('[data-path]')];
  const first = fields.find((field) => !field.closest('details:not([open])'))?.getAttribute('data-path');
  if (part === 'settings' && first) focusField(JSON.parse(first) as Path);
  else name?.focus();
  if (part === 'name') name?.select();
}

export function openItem(item: Item) {
  if (item.table === 'groups') openGroup(item.id);
  else if (item.table === 'notes' && mayRunCommand('draw.note')) useGesture.setState({ editedNote: item.id });
  else focusInspector('settings');
}

export function leaveGroup() {
  const inner = groupPath(flowView().flow, useFlowState.getState().group).at(-1);
  if (inner !== undefined) reveal({ table: 'groups', id: inner });
}

export function removeSelection(reconnect: boolean) {
  const [nodes, connections] = [selectedNodes(), selectedWires()].map((items) => items.map(({ id }) => id));
  return draw('Delete', { op: 'remove', nodes: nodes ?? [], connections: connections ?? [], reconnect });
}

/** Around the selected wire's label, or the selected nodes. */
export function selectionBox(): Box | undefined {
  const [wire, nodes] = [onlyWire(), selectedNodes()];
  if (wire) return grown({ ...routeOf(currentScene(), wire).label, width: 0, height: 0 }, 30, 12);
  return nodes.length > 0 ? boundsOf(nodes) : undefined;
}

/** With nothing selected, any direction takes the node nearest to the middle of the view. */
export function goToNeighbour(direction: Point, extend: boolean) {
  const scene = currentScene();
  const from = selectedNodes().at(-1) ?? selectionBox();
  const next = from
    ? neighbour(scene, centre(from), direction)
    : least(scene.nodes.values(), (node) => distance(centre(node), centre(viewBox())));
  if (!next) return;
  select([...(extend ? selectedNodes().filter((node) => node !== next) : []), next].map(({ item }) => item));
  keepInView(next);
}

let wiresOf: string | undefined;

/** Steps through the wires of the selected node, outgoing ones first. */
export function goToNextWire() {
  const current = onlyWire();
  const staysAtNode = current && (current.source === wiresOf || current.target === wiresOf);
  wiresOf = onlyNode()?.id ?? (staysAtNode ? wiresOf : current?.source);
  const all = [...currentScene().wires.values()];
  const wires = [
    ...new Set([...all.filter(({ source }) => source === wiresOf), ...all.filter(({ target }) => target === wiresOf)]),
  ];
  const next = wires[(wires.findIndex((wire) => wire === current) + 1) % wires.length];
  if (!next) return;
  select({ table: 'connections', id: next.id });
  keepInView(selectionBox() ?? viewBox());
}

const MENUS = {
  empty: [
    ['draw.add', 'draw.note', 'edit.paste'],
    ['edit.select-all', 'arrange.tidy', 'view.fit', 'view.leave-group'],
  ],
  selection: [
    ['flow.start-selection', 'flow.stop-selection', 'flow.run-once', 'flow.terminate', 'flow.disable', 'flow.enable'],
    ['edit.open', 'edit.rename', 'view.queue', 'view.provenance', 'flow.clear-bulletins'],
    [
      'draw.insert',
      'draw.connect',
      'draw.move-end',
      'draw.move-start',
      'arrange.group',
      'arrange.ungroup',
      'arrange.align',
    ],
    ['edit.copy', 'edit.duplicate', 'edit.delete', 'edit.delete-reconnect'],
  ],
};

export const showContextMenu = (at: Point) => chooseCommand(MENUS[selection().length > 0 ? 'selection' : 'empty'], at);
