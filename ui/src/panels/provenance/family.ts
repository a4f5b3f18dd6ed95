/** Readings of one FlowFile's lineage. */

import type { EventView, Lineage, LineageNode } from '../../generated';

/** In a cluster an id is `NODE~NUMBER`, and a parent on another node ended before its child began. */
function isBefore(ofParent: EventView, birth: EventView) {
  const a = ofParent.id.split('~').reverse();
  const b = birth.id.split('~').reverse();
  return a[1] !== b[1] || BigInt(a[0] ?? 0) < BigInt(b[0] ?? 0);
}

export const parentsOf = (node: LineageNode) => node.events[0]?.parents ?? [];

/** Its events, after those of its ancestors. Where several were joined, the line follows the first. */
export function storyOf({ flowfiles }: Lineage, uuid: string): EventView[] {
  let events: EventView[] = [];
  let subject: string | undefined = uuid;
  for (const node of flowfiles.toReversed()) {
    if (node.flowfile !== subject) continue;
    const birth = events[0];
    // What became of a parent after it gave birth is not part of the child's story.
    events = [...node.events.filter((event) => !birth || isBefore(event, birth)), ...events];
    subject = parentsOf(node)[0];
  }
  return events;
}

/** The FlowFiles by generation, oldest first. */
export function generations({ flowfiles }: Lineage): LineageNode[][] {
  const depths = new Map<string, number>();
  const columns: LineageNode[][] = [];
  for (const node of flowfiles) {
    const depth = Math.max(-1, ...parentsOf(node).map((parent) => depths.get(parent) ?? -1)) + 1;
    depths.set(node.flowfile, depth);
    (columns[depth] ??= []).push(node);
  }
  return columns;
}

/** The uuids of those that are drawn. */
export const childrenOf = ({ flowfiles }: Lineage, uuid: string) =>
  flowfiles.filter((node) => parentsOf(node).includes(uuid)).map((node) => node.flowfile);
