import { api } from '../api/client';
import type { QueueLoad } from '../generated';
import { exists, flowView } from './flow';
import { useLive, type Live } from './live';
import { control } from './run';

const STOP_WAIT_MILLIS = 5000;

const isAtWork = (live: Live, id: string) => ['running', 'stopping'].includes(live.processors.get(id)?.state ?? '');

/** Gives up waiting after a while. The edit is then refused again if more data has come. */
function stopped(ids: string[]) {
  return new Promise<void>((resolve) => {
    const finish = () => {
      unsubscribe();
      clearTimeout(timer);
      resolve();
    };
    const check = (live: Live) => (ids.some((id) => isAtWork(live, id)) ? undefined : finish());
    const unsubscribe = useLive.subscribe(check);
    const timer = setTimeout(finish, STOP_WAIT_MILLIS);
    check(useLive.getState());
  });
}

/** Moves the queues' data to a connection, or drops it, and retries the edit. What fills them is paused meanwhile. */
export async function clearAndRetry(queues: QueueLoad[], moveTo: string | undefined, retry: () => Promise<void>) {
  const { connections } = flowView().flow;
  const feeders = queues
    .flatMap(({ queue }) => (queue.kind === 'connection' ? (connections[queue.id]?.from ?? []) : queue.id))
    .filter((id) => useLive.getState().processors.get(id)?.state === 'running');
  try {
    if (feeders.length > 0) await control('stop', feeders);
    await stopped(feeders);
    for (const { queue } of queues) {
      await (moveTo === undefined ? api.post('queue/drop', { queue }) : api.post('queue/move', { queue, to: moveTo }));
    }
    await retry();
  } finally {
    const remaining = feeders.filter((id) => exists(flowView().flow, { table: 'processors', id }));
    if (remaining.length > 0) await control('start', remaining);
  }
}
