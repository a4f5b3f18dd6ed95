/** Which flow the window shows. Components take their session from the context, and not from here. */

import { create } from 'zustand';
import { transport } from '../api/client';
import { attempt } from '../controls';
import type { Figures, FlowView } from '../generated';
import { watchThresholds } from './alarms';
import { abandonConflicts } from './conflicts';
import { flowView, showView } from './flow';
import { loadReport } from './importReport';
import { takeFigures } from './live';
import { followSelection } from './queues';
import { Session } from './session';

/** Null if no flow is open, and undefined until that is known. */
export const useActiveSession = create<{ session?: Session | null }>(() => ({}));

export const activeSession = () => useActiveSession.getState().session ?? undefined;

function open(view: FlowView) {
  const session = new Session(view, transport);
  followSelection(session);
  watchThresholds(session);
  attempt(loadReport(session));
  return session;
}

function close(session: Session) {
  session.close();
  // Their dialogs go with the flow, so nobody else would answer them.
  session.consent.getState().asking?.answer();
  session.pathQuestion.getState().asked?.answer(null);
  abandonConflicts(session);
}

/** Takes up a view from a reply or a live event. These can overtake one another, also across flows. */
export function showFlow(view: FlowView | null) {
  const before = activeSession();
  if (view && before && view.revision < flowView(before).revision) return;
  if (view && view.path === before?.path) {
    showView(before, view);
    return;
  }
  if (before) close(before);
  useActiveSession.setState({ session: view && open(view) });
}

/** Figures of another flow than the one shown are late, and are dropped. */
export function showFigures(path: string | undefined, figures: Figures) {
  const session = activeSession();
  if (session && session.path === path) takeFigures(session, figures);
}
