import { Ellipsis, Play, Square } from 'lucide-react';
import type { MouseEvent } from 'react';
import { attempt, Button, choose, IconButton } from '../controls';
import type { ControlAction } from '../generated';
import { useLive, useSession } from '../session/context';
import { edit } from '../session/edit';
import { control } from '../session/run';
import type { Session } from '../session/session';

export const setDisabled = (session: Session, nodes: string[], disabled: boolean) =>
  void edit(session, { op: 'set-disabled', nodes, disabled });

export function RunButtons({ id, disabled }: { id: string; disabled: boolean }) {
  const session = useSession();
  const state = useLive((live) => live.processors.get(id)?.state);
  const act = (action: ControlAction) => () => attempt(control(session, action, [id]));

  async function more(event: MouseEvent) {
    const { left, bottom } = event.currentTarget.getBoundingClientRect();
    const options = [
      { title: 'Terminate', detail: 'Rolls back the work in hand', value: act('terminate') },
      { title: 'Disable', detail: 'Starting the flow skips it', value: () => setDisabled(session, [id], true) },
    ];
    (await choose({ label: 'More actions', menu: true, at: { x: left, y: bottom + 4 }, options }))?.();
  }

  if (disabled) return <Button onClick={() => setDisabled(session, [id], false)}>Enable</Button>;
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
