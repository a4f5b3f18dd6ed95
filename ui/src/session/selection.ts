import type { Item } from '../flow/items';
import { useSelection } from './context';
import type { Session } from './session';

export const selection = (session: Session) => session.selection.getState().items;

export function select(session: Session, chosen: Item | Item[] = []) {
  session.selection.setState({ items: [chosen].flat() });
}

/** The selected item, if there is exactly one. */
export const useSelectedItem = () => useSelection(({ items }) => (items.length === 1 ? items[0] : undefined));
