/** What events and their components are called on screen. A search understands each of these words. */

import { formatCount } from '../../design/format';
import { nameOf } from '../../flow/items';
import type { EventView, Flow, Tally } from '../../generated';

/** `ATTRIBUTES_MODIFIED` is too long for a column, and a bare `DROP` after a delivery reads as a loss. */
export function eventWord({ type, is_finished }: EventView) {
  if (type === 'DROP') return is_finished ? 'FINISHED' : 'DROPPED';
  return type.replace(/_MODIFIED$/, '');
}

/** What a user does to a queue is recorded at its connection. */
export const componentName = (flow: Flow, id: string) =>
  nameOf(flow, { table: Object.hasOwn(flow.processors, id) ? 'processors' : 'connections', id });

/** The steps that a tally counts, each with its count if that is more than one. */
export const stepsOf = (flow: Flow, { counts }: Tally) =>
  Object.entries(counts)
    .map(([id, count]) => componentName(flow, id) + (count > 1 ? ` (${formatCount(count)})` : ''))
    .join(', ');
