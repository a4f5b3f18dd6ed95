/** One FlowFile's events, after those of the FlowFiles that it was made from. */

import type { EventView, ProvenancePage } from '../../generated';

const MOST_GENERATIONS = 8;

export interface Lineage {
  /** Oldest first. */
  events: EventView[];
  /** Whether there were earlier events than these. */
  clipped: boolean;
}

/** Where several FlowFiles were joined, the line ends: the join's `parents` lead on from there. */
export async function lineageOf(uuid: string, eventsOf: (uuid: string) => Promise<ProvenancePage>): Promise<Lineage> {
  let events: EventView[] = [];
  let subject = uuid;
  for (let generation = 0; generation < MOST_GENERATIONS; generation++) {
    const page = await eventsOf(subject);
    const birth = events[0];
    // What became of a parent after it gave birth is not part of the child's story.
    const own = page.events.filter((event) => !birth || BigInt(event.id) < BigInt(birth.id)).reverse();
    events = [...own, ...events];
    const [parent, ...others] = own[0]?.parents ?? [];
    if (page.next !== null || parent === undefined || others.length > 0) return { events, clipped: page.next !== null };
    subject = parent;
  }
  return { events, clipped: true };
}
