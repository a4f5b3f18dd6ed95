import { useSelection, type Item } from '../../session/selection';
import { selectedIn, type Selected } from '../view/elements';

/** The canvas keeps the focus, and points a screen reader at the selected element by this id. */
export const elementId = ({ table, id }: Item) => `${table}-${encodeURIComponent(id)}`;

let latest: { items: Item[]; selected: Selected } | undefined;

export function selectedOf({ items }: { items: Item[] }): Selected {
  if (latest?.items !== items) latest = { items, selected: selectedIn(items) };
  return latest.selected;
}

export function useIsSelected({ table, id }: Item) {
  return useSelection((state) => selectedOf(state)[table === 'connections' ? 'wires' : 'nodes'].has(id));
}
