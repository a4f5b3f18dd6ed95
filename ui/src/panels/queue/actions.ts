/** What can be done with queued FlowFiles. Without a `ticket`, it is done to the whole queue. */

import { api } from '../../api/client';
import { choose, confirm, toast } from '../../controls';
import { plural } from '../../design/format';
import type { Count, DropRequest, MoveQueueRequest, QueueRef, RetryRequest } from '../../generated';
import { flowView } from '../../state/flow';
import { queueName } from './chosen';

async function report(done: string, reply: Promise<Count>) {
  const { count } = await reply;
  toast(count > 0 ? `${done} ${plural(count, 'FlowFile')}.` : 'It had left the queue already.');
}

/** `what` names the FlowFile, or the whole load, in the question. */
export async function drop(queue: QueueRef, what: string, ticket?: string) {
  const message = `This drops ${what} from ${queueName(flowView().flow, queue)} for good. Provenance records it.`;
  const [title, action] = ticket ? ['Drop this FlowFile?', 'Drop'] : ['Empty the queue?', 'Drop all'];
  if (!(await confirm({ title, message, action, danger: true }))) return;
  await report('Dropped', api.post('queue/drop', { queue, ticket } satisfies DropRequest));
}

export const retry = (processor: string, ticket?: string) =>
  report('Retrying', api.post('queue/retry', { processor, ticket } satisfies RetryRequest));

export async function move(queue: QueueRef) {
  const { flow } = flowView();
  const others = Object.keys(flow.connections).filter((id) => queue.kind !== 'connection' || id !== queue.id);
  const options = others.map((id) => ({ title: queueName(flow, { kind: 'connection', id }), value: id }));
  const to = await choose({ label: 'Move all to a connection', options });
  if (to) await report('Moved', api.post('queue/move', { queue, to } satisfies MoveQueueRequest));
}
