import { create } from 'zustand';
import type { Flow } from '../generated';
import { exists, flowView, groupPath, openGroup } from './flow';
import { usePreferences } from '../state/preferences';
import { select, type Item } from './selection';

/** What the canvas is asked to bring into view. It clears this when it has. */
export const useRevealed = create<{ item?: Item }>(() => ({}));

/** The group in whose view an item is drawn: for a wire, the innermost that holds both ends. */
export function groupShowing(flow: Flow, { table, id }: Item): string | undefined {
  if (table === 'services') return undefined;
  if (table !== 'connections') return groupPath(flow, flow[table][id]?.group).at(-1);
  const around = (end = '') => groupPath(flow, flow.processors[end]?.group);
  const aroundTarget = around(flow.connections[id]?.to);
  return around(flow.connections[id]?.from).findLast((group) => aroundTarget.includes(group));
}

/** Opens the item's group, selects it and brings it into view. */
export function reveal(item: Item) {
  const { flow } = flowView();
  if (!exists(flow, item)) return;
  if (item.table !== 'services') {
    openGroup(groupShowing(flow, item));
    useRevealed.setState({ item });
  }
  select(item);
  usePreferences.setState({ inspectorOpen: true });
}
