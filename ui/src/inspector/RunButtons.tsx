import { Ellipsis, Play, Square } from 'lucide-react';
import type { MouseEvent } from 'react';
import { attempt, Button, choose, IconButton } from '../controls';
import type { ControlAction } from '../generated';
import { edit } from '../session/edit';
import { useLive } from '../session/live';
import { control } from '../session/run';

export const setDisabled = (nodes: string[], disabled: boolean) => void edit({ op: 'set-disabled', nodes, disabled });

export function RunButtons({ id, disabled }: { id: string; disabled: boolean }) {
  const state = useLive((live) => live.processors.get(id)?.state);
  const act = (action: ControlAction) => () => attempt(control(action, [id]));

  async function more(event: MouseEvent) {
    const { left, bottom } = event.currentTarget.getBoundingClientRect();
    const options = [
      { title: 'Terminate', detail: 'Rolls back the work in hand', value: act('terminate') },
      { title: 'Disable', detail: 'Starting the flow skips it', value: () => setDisabled([id], true) },
    ];
    (await choose({ label: 'More actions', menu: true, at: { x: left, y: bottom + 4 }, options }))?.();
  }

  if (disabled) return <Button onClick={() => setDisabled([id], false)}>Enable</Button>;
  const isBusy = state === 'running' || state === 'stopping';
  return (
    <div className="row run-buttons">
      {state === 'stopping' && (
        <Button variant="danger" title="Stop at once, and roll back the work in hand" onClick={act('terminate')}>
          Terminate
        </Button>
      )}
      {!isBusy && (
        <Button disabled={state !== 'stopped'} onClick={act('run-once')}>
          Run once
        </Button>
      )}
      <IconButton
        className="solid-icon"
        icon={isBusy ? Square : Play}
        label={isBusy ? 'Stop' : 'Start'}
        disabled={state !== 'running' && state !== 'stopped'}
        onClick={act(isBusy ? 'stop' : 'start')}
      />
      <IconButton icon={Ellipsis} label="More actions" aria-haspopup="listbox" onClick={(event) => void more(event)} />
    </div>
  );
}
