import { addAfter, addAtCursor, insertOn, quickAdd } from '../canvas/editing/adding';
import { aligned, distributed } from '../canvas/editing/arranging';
import { draw, moveEdit, selectNew } from '../canvas/editing/draw';
import { NOTE_PART } from '../canvas/editing/parts';
import { chooseOutput, connectByChoice, repointByChoice } from '../canvas/editing/wiring';
import { currentScene, onlyNode, onlyWire, selectedNodes } from '../canvas/currentScene';
import { tidy, type Positions } from '../scene/layout';
import type { SceneNode, Socket } from '../scene/scene';
import { fit, toWindow, cursor } from '../canvas/view/camera';
import { choose, toast } from '../controls';
import { usePreferences } from '../state/preferences';
import type { Menu } from '../commands/registry';
import { hasNodes, on, selectedIds } from './subjects';

function fromOutput(act: (node: SceneNode, output: Socket) => Promise<void>) {
  const withOutputs = () => (onlyNode()?.outputs.length ? onlyNode() : undefined);
  return on(withOutputs, async (node) => {
    const output = await chooseOutput(node);
    if (output) await act(node, output);
  });
}

const ALIGNMENTS: Record<string, (nodes: SceneNode[]) => Positions> = {
  'Align left edges': (nodes) => aligned(nodes, 'x', 0),
  'Align centres in a column': (nodes) => aligned(nodes, 'x', 0.5),
  'Align right edges': (nodes) => aligned(nodes, 'x', 1),
  'Align top edges': (nodes) => aligned(nodes, 'y', 0),
  'Align middles in a row': (nodes) => aligned(nodes, 'y', 0.5),
  'Align bottom edges': (nodes) => aligned(nodes, 'y', 1),
  'Space evenly across': (nodes) => distributed(nodes, 'x'),
  'Space evenly down': (nodes) => distributed(nodes, 'y'),
};

async function align() {
  const options = Object.entries(ALIGNMENTS).map(([title, place], index) => ({
    title,
    section: String(Math.floor(index / 3)),
    value: () => draw(title, moveEdit(place(selectedNodes()))),
  }));
  await (
    await choose({ label: 'Align', options, at: toWindow(cursor()), menu: true })
  )?.();
}

/** Tidies a selection of several nodes, or else all that is shown. */
async function tidyUp() {
  const scene = currentScene();
  const partly = selectedNodes().length > 1;
  await draw('Tidy', moveEdit(tidy(scene, partly ? selectedNodes() : [...scene.nodes.values()])));
  if (!partly) fit(currentScene());
}

async function group() {
  selectNew((await draw('Group', { op: 'group', nodes: selectedIds() }))?.nodes);
}

async function ungroup({ id }: SceneNode) {
  const before = currentScene().nodes;
  await draw('Ungroup', { op: 'ungroup', group: id });
  selectNew([...currentScene().nodes.keys()].filter((each) => !before.has(each)));
}

function toggleSnap() {
  const snap = !usePreferences.getState().snap;
  usePreferences.setState({ snap });
  toast(snap ? 'Components snap to the grid.' : 'Components move freely.');
}

export const drawMenu: Menu = {
  title: 'Draw',
  sections: [
    [
      { id: 'draw.insert', title: 'Insert a component…', keys: ['A'], ...on(onlyWire, insertOn) },
      { id: 'draw.add', title: 'Add a component…', keys: ['A'], run: () => quickAdd() },
      { id: 'draw.add-after', title: 'Add the next component…', keys: ['Shift+A'], ...fromOutput(addAfter) },
      { id: 'draw.note', title: 'Add a note', keys: ['N'], run: () => addAtCursor(NOTE_PART) },
    ],
    [
      { id: 'draw.connect', title: 'Connect to…', keys: ['C'], ...fromOutput(connectByChoice) },
      {
        id: 'draw.move-end',
        title: 'Change destination…',
        keys: ['C'],
        ...on(onlyWire, (wire) => repointByChoice(wire, 'inputs')),
      },
      {
        id: 'draw.move-start',
        title: 'Change source…',
        keys: ['Shift+C'],
        ...on(onlyWire, (wire) => repointByChoice(wire, 'outputs')),
      },
    ],
    [
      { id: 'arrange.group', title: 'Group the selection', keys: ['Mod+G'], enabled: hasNodes, run: group },
      {
        id: 'arrange.ungroup',
        title: 'Ungroup',
        keys: ['Mod+Shift+G'],
        ...on(() => onlyNode()?.shape === 'group' && onlyNode(), ungroup),
      },
    ],
    [
      { id: 'arrange.align', title: 'Align…', keys: ['L'], enabled: () => selectedNodes().length > 1, run: align },
      {
        id: 'arrange.tidy',
        title: 'Tidy the layout',
        keys: ['T'],
        enabled: () => currentScene().nodes.size > 0,
        run: tidyUp,
      },
      { id: 'arrange.snap', title: 'Snap to grid on or off', run: toggleSnap },
    ],
  ],
};
