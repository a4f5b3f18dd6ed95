import { focusInspector, openItem, removeSelection } from '../canvas/actions';
import { copy, paste } from '../canvas/editing/clipboard';
import { draw, selectNew } from '../canvas/editing/draw';
import { currentScene, onlyNode, selectedNodes, selectedWires } from '../canvas/currentScene';
import { isWired } from '../scene/lookup';
import { stepThroughHistory } from '../session/edit';
import { select } from '../session/selection';
import type { Menu } from '../commands/registry';
import { hasNodes, on, onlyItem, selectedIds } from './subjects';

async function cut() {
  await copy();
  await removeSelection(false);
}

async function duplicate() {
  selectNew((await draw('Duplicate', { op: 'duplicate', nodes: selectedIds() }))?.nodes);
}

export const editMenu: Menu = {
  title: 'Edit',
  sections: [
    [
      { id: 'edit.undo', title: 'Undo', keys: ['Mod+Z'], reach: 'outside-text', run: () => stepThroughHistory('undo') },
      {
        id: 'edit.redo',
        title: 'Redo',
        keys: ['Mod+Shift+Z', 'Mod+Y'],
        reach: 'outside-text',
        run: () => stepThroughHistory('redo'),
      },
    ],
    [
      { id: 'edit.cut', title: 'Cut', keys: ['Mod+X'], enabled: hasNodes, run: cut },
      { id: 'edit.copy', title: 'Copy', keys: ['Mod+C'], enabled: hasNodes, run: copy },
      { id: 'edit.paste', title: 'Paste', keys: ['Mod+V'], run: paste },
      { id: 'edit.duplicate', title: 'Duplicate', keys: ['Mod+D'], enabled: hasNodes, run: duplicate },
      {
        id: 'edit.delete',
        title: 'Delete',
        keys: ['Delete', 'Backspace'],
        enabled: () => hasNodes() || selectedWires().length > 0,
        run: () => removeSelection(false),
      },
      {
        id: 'edit.delete-reconnect',
        title: 'Delete and reconnect',
        keys: ['Shift+Delete', 'Shift+Backspace'],
        enabled: () => selectedNodes().some((node) => node.shape !== 'group' && isWired(node)),
        run: () => removeSelection(true),
      },
    ],
    [
      {
        id: 'edit.select-all',
        title: 'Select all',
        keys: ['Mod+A'],
        run: () => select([...currentScene().nodes.values()].map(({ item }) => item)),
      },
      { id: 'edit.open', title: 'Open', keys: ['Enter'], ...on(onlyItem, openItem) },
      {
        id: 'edit.rename',
        title: 'Rename',
        keys: ['F2'],
        enabled: () => (onlyNode()?.shape ?? 'note') !== 'note',
        run: () => focusInspector('name'),
      },
    ],
  ],
};
