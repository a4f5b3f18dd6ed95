/** What events and their components are called on screen. A search understands each of these words. */

import { nameOf } from '../../flow/items';
import type { EventView, Flow } from '../../generated';

/** `ATTRIBUTES_MODIFIED` is too long for a column, and a bare `DROP` after a delivery reads as a loss. */
export function eventWord({ type, is_finished }: EventView) {
  if (type === 'DROP') return is_finished ? 'FINISHED' : 'DROPPED';
  return type.replace(/_MODIFIED$/, '');
}

/** What a user does to a queue is recorded at its connection. */
export const componentName = (flow: Flow, id: string) =>
  nameOf(flow, { table: Object.hasOwn(flow.processors, id) ? 'processors' : 'connections', id });
