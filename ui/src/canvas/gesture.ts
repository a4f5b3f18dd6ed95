import type { Session } from '../session/session';

/** Keeps the shown boxes until the edit that makes them true has been answered. */
export async function settle(session: Session, editing: Promise<unknown>) {
  const { boxes } = session.gesture.getState();
  session.gesture.setState({ spliceInto: undefined });
  await editing;
  if (session.gesture.getState().boxes === boxes) session.gesture.setState({ boxes: new Map() });
}
