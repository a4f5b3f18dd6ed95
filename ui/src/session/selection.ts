import { create } from 'zustand';

/** Something in the flow, by its table in the flow file and its key there. */
export interface Item {
  table: 'processors' | 'connections' | 'groups' | 'notes' | 'services';
  id: string;
}

export const useSelection = create<{ items: Item[] }>(() => ({ items: [] }));

export const selection = () => useSelection.getState().items;

export const sameItem = (a: Item, b: Item) => a.table === b.table && a.id === b.id;

export function select(chosen: Item | Item[] = []) {
  useSelection.setState({ items: [chosen].flat() });
}

/** The selected item, if there is exactly one. */
export const useSelectedItem = () => useSelection(({ items }) => (items.length === 1 ? items[0] : undefined));
