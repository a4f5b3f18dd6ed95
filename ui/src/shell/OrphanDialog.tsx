import { useState } from 'react';
import { Button, Dialog, messageOf, Notice, Select } from '../controls';
import { formatBytes, plural } from '../design/format';
import type { Flow, QueueRef } from '../generated';
import { orphanedBy, type Orphaning } from '../state/edit';
import { nameOf, useFlow } from '../state/flow';
import { clearAndRetry } from '../state/orphans';

function describeQueue(flow: Flow, { kind, id }: QueueRef) {
  if (kind === 'connection') return `in ${nameOf(flow, { table: 'connections', id })}`;
  return `${kind} at ${nameOf(flow, { table: 'processors', id })}`;
}

/** Asks what becomes of data whose queue an edit would remove, and then lets the edit go on. */
export function OrphanDialog({ orphaning }: { orphaning: Orphaning }) {
  const flow = useFlow((view) => view.flow);
  const [queues, setQueues] = useState(orphaning.queues);
  const [destination, setDestination] = useState('');
  const [working, setWorking] = useState(false);
  const [failure, setFailure] = useState<string>();
  const others = Object.entries(flow.connections).filter(
    ([id]) => !queues.some(({ queue }) => queue.kind === 'connection' && queue.id === id),
  );

  function goOn(moveTo?: string) {
    setWorking(true);
    clearAndRetry(queues, moveTo, orphaning.retry).catch((error: unknown) => {
      const remaining = orphanedBy(error);
      if (remaining) setQueues(remaining);
      setFailure(remaining ? 'This data would be left without a queue as well.' : messageOf(error));
      setDestination('');
      setWorking(false);
    });
  }

  const actions = (
    <>
      <Button disabled={working} onClick={orphaning.cancel}>
        Cancel
      </Button>
      <Button variant="danger" disabled={working} onClick={() => goOn()}>
        Drop it and go on
      </Button>
      {others.length > 0 && (
        <Button variant="primary" disabled={working || !destination} onClick={() => goOn(destination)}>
          Move it and go on
        </Button>
      )}
    </>
  );
  return (
    <Dialog title="This would remove queued data" onClose={() => working || orphaning.cancel()} actions={actions}>
      {failure && <Notice tone="warning">{failure}</Notice>}
      <ul>
        {queues.map(({ queue, load }) => (
          <li key={`${queue.kind} ${queue.id}`}>
            <b>{plural(load.flowfiles, 'FlowFile')}</b> ({formatBytes(load.bytes)}) {describeQueue(flow, queue)}
          </li>
        ))}
      </ul>
      <p className="muted">Nothing has changed yet. Undo does not bring dropped data back.</p>
      {others.length > 0 && (
        <Select
          aria-label="Connection to move the data to"
          value={destination}
          onChange={(event) => setDestination(event.target.value)}
        >
          <option value="">Choose a connection to move it to</option>
          {others.map(([id, { on }]) => (
            <option key={id} value={id}>
              {nameOf(flow, { table: 'connections', id })} ({on.join(', ')})
            </option>
          ))}
        </Select>
      )}
    </Dialog>
  );
}
