import type { Item } from '../../flow/items';
import { useSelection } from '../../session/context';
import { madeOnce, selectedIn, type Selected } from '../view/elements';

/** The canvas keeps the focus, and points a screen reader at the selected element by this id. */
export const elementId = ({ table, id }: Item) => `${table}-${encodeURIComponent(id)}`;

const selectedOnce = madeOnce(selectedIn);

export const selectedOf = ({ items }: { items: Item[] }): Selected => selectedOnce(items);

export function useIsSelected({ table, id }: Item) {
  return useSelection((state) => selectedOf(state)[table === 'connections' ? 'wires' : 'nodes'].has(id));
}
