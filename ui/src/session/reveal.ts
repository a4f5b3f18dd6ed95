import { exists, groupShowing, type Item } from '../flow/items';
import { usePreferences } from '../state/preferences';
import { flowView, openGroup } from './flow';
import { select } from './selection';
import type { Session } from './session';

/** Opens the item's group, selects it and brings it into view. */
export function reveal(session: Session, item: Item) {
  const { flow } = flowView(session);
  if (!exists(flow, item)) return;
  if (item.table !== 'services') {
    openGroup(session, groupShowing(flow, item));
    session.revealed.setState({ item });
  }
  select(session, item);
  usePreferences.setState({ inspectorOpen: true });
}
