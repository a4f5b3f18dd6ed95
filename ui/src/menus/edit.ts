import { focusInspector, openItem, removeSelection } from '../canvas/actions';
import { currentScene, onlyNode, selectedNodes, selectedWires } from '../canvas/currentScene';
import { copy, paste } from '../canvas/editing/clipboard';
import { draw, selectNew } from '../canvas/editing/draw';
import type { Menu } from '../commands/registry';
import { isWired } from '../scene/lookup';
import { stepThroughHistory } from '../session/edit';
import { select } from '../session/selection';
import type { Session } from '../session/session';
import { hasNodes, on, onlyItem, selectedIds } from './subjects';

async function cut(session: Session) {
  await copy(session);
  await removeSelection(session, false);
}

async function duplicate(session: Session) {
  selectNew(session, (await draw(session, 'Duplicate', { op: 'duplicate', nodes: selectedIds(session) }))?.nodes);
}

export const editMenu: Menu = {
  title: 'Edit',
  sections: [
    [
      {
        id: 'edit.undo',
        title: 'Undo',
        keys: ['Mod+Z'],
        reach: 'outside-text',
        run: (session) => stepThroughHistory(session, 'undo'),
      },
      {
        id: 'edit.redo',
        title: 'Redo',
        keys: ['Mod+Shift+Z', 'Mod+Y'],
        reach: 'outside-text',
        run: (session) => stepThroughHistory(session, 'redo'),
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
        enabled: (session) => hasNodes(session) || selectedWires(session).length > 0,
        run: (session) => removeSelection(session, false),
      },
      {
        id: 'edit.delete-reconnect',
        title: 'Delete and reconnect',
        keys: ['Shift+Delete', 'Shift+Backspace'],
        enabled: (session) => selectedNodes(session).some((node) => node.shape !== 'group' && isWired(node)),
        run: (session) => removeSelection(session, true),
      },
    ],
    [
      {
        id: 'edit.select-all',
        title: 'Select all',
        keys: ['Mod+A'],
        run: (session) =>
          select(
            session,
            [...currentScene(session).nodes.values()].map(({ item }) => item),
          ),
      },
      { id: 'edit.open', title: 'Open', keys: ['Enter'], ...on(onlyItem, openItem) },
      {
        id: 'edit.rename',
        title: 'Rename',
        keys: ['F2'],
        enabled: (session) => (onlyNode(session)?.shape ?? 'note') !== 'note',
        run: (session) => focusInspector(session, 'name'),
      },
    ],
  ],
};
