/** The open flow, as the API last showed it. Only the API changes it. */

import { exists } from '../flow/items';
import type { FlowView } from '../generated';
import { useFlowState } from './context';
import { select, selection } from './selection';
import type { Session } from './session';

export const flowView = (session: Session) => session.flowState.getState().view;

/** The selector must not build a new object. */
export const useFlow = <Part>(selector: (view: FlowView) => Part) => useFlowState(({ view }) => selector(view));

/** Takes up a view from a reply or a live event. These can overtake one another. */
export function showView(session: Session, view: FlowView) {
  const { view: before, group } = session.flowState.getState();
  if (view.path !== session.path || view.revision < before.revision) return;
  const kept = selection(session).filter((item) => exists(view.flow, item));
  if (kept.length < selection(session).length) select(session, kept);
  const groupStays = group !== undefined && exists(view.flow, { table: 'groups', id: group });
  session.flowState.setState({ view, group: groupStays ? group : undefined });
}

export function openGroup(session: Session, group: string | undefined) {
  if (group === session.flowState.getState().group) return;
  select(session, []);
  session.flowState.setState({ group });
}
