import { api } from '../api/client';
import { selectedNodes } from '../canvas/currentScene';
import { toast } from '../controls';
import { plural } from '../design/format';
import type { ControlAction, RunState } from '../generated';
import { edit } from '../session/edit';
import { useLive } from '../session/live';
import { openPanel } from '../state/preferences';
import { control } from '../session/run';
import type { Menu } from '../commands/registry';
import { on } from './subjects';

/** The selected processors that are in one of the states, and the selected groups that hold such a one. */
function selectedIn(...states: RunState[]) {
  const { processors, groups } = useLive.getState();
  const ids = selectedNodes()
    .filter(({ id, shape }) =>
      states.some((state) =>
        shape === 'group'
          ? groups.get(id)?.[state === 'stopping' ? 'running' : state]
          : shape === 'processor' && processors.get(id)?.state === state,
      ),
    )
    .map(({ id }) => id);
  return ids.length > 0 && ids;
}

const controlling = (action: ControlAction, ...states: RunState[]) =>
  on(
    () => selectedIn(...states),
    (ids) => control(action, ids),
  );

const disabling = (disabled: boolean, ...states: RunState[]) =>
  on(
    () => selectedIn(...states),
    (nodes) => edit({ op: 'set-disabled', nodes, disabled }),
  );

async function startAll() {
  await control('start');
  const invalid = useLive.getState().flow?.invalid ?? 0;
  if (invalid === 0) return;
  toast(`${plural(invalid, 'invalid component')} did not start. The Problems panel says why.`, 'warning');
  openPanel('problems');
}

function withBulletins() {
  const nodes = selectedNodes().filter(({ id }) => useLive.getState().processors.get(id)?.bulletins.length);
  return nodes.length > 0 && nodes;
}

export const flowMenu: Menu = {
  title: 'Run',
  sections: [
    [
      { id: 'flow.start', title: 'Start the flow', keys: ['F5'], reach: 'everywhere', run: startAll },
      {
        id: 'flow.stop',
        title: 'Stop the flow',
        keys: ['Shift+F5'],
        reach: 'everywhere',
        atOnce: true,
        run: () => control('stop'),
      },
    ],
    [
      { id: 'flow.start-selection', title: 'Start', keys: ['S'], ...controlling('start', 'stopped') },
      { id: 'flow.stop-selection', title: 'Stop', keys: ['Shift+S'], atOnce: true, ...controlling('stop', 'running') },
      { id: 'flow.run-once', title: 'Run once', keys: ['R'], ...controlling('run-once', 'stopped') },
      {
        id: 'flow.terminate',
        title: 'Terminate and roll back',
        atOnce: true,
        ...controlling('terminate', 'running', 'stopping'),
      },
    ],
    [
      { id: 'flow.disable', title: 'Disable', keys: ['D'], ...disabling(true, 'running', 'stopped', 'invalid') },
      { id: 'flow.enable', title: 'Enable', keys: ['Shift+D'], ...disabling(false, 'disabled') },
      {
        id: 'flow.clear-bulletins',
        title: 'Clear bulletins',
        ...on(withBulletins, (nodes) => Promise.all(nodes.map(({ id }) => api.postBulletinsClear({ id })))),
      },
    ],
  ],
};
