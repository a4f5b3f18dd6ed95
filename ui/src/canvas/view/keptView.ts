/** Where the last view is kept: with the user's settings, or for a server's flow in this tab, since it has many users. */

import { ApiFailure } from '../../api/client';
import { attempt } from '../../controls';
import type { Viewport } from '../../generated';
import { flowView } from '../../session/flow';
import type { Session } from '../../session/session';
import { isOnServer, useSignIn } from '../../state/signIn';

const SAVE_AFTER_MILLIS = 400;

const keyInTab = (session: Session) => `view of ${useSignIn.getState().address} ${flowView(session).path}`;

/** No one asked for these requests, so it is no failure if the flow closes first. */
async function unlessClosed<Reply>(session: Session, request: Promise<Reply>): Promise<Reply | null> {
  try {
    return await request;
  } catch (error) {
    if (session.closed.aborted || (error instanceof ApiFailure && error.error.code === 'no-flow')) return null;
    throw error;
  }
}

export async function keptView(session: Session): Promise<Viewport | null> {
  if (!isOnServer()) return unlessClosed(session, session.api.getFlowViewport());
  return JSON.parse(sessionStorage.getItem(keyInTab(session)) ?? 'null') as Viewport | null;
}

/** Gives the timer of a save that is put off. */
export function keepView(session: Session, view: Viewport): number | undefined {
  const save = () => attempt(unlessClosed(session, session.api.postFlowViewport(view)));
  if (!isOnServer()) return window.setTimeout(save, SAVE_AFTER_MILLIS);
  sessionStorage.setItem(keyInTab(session), JSON.stringify(view));
  return undefined;
}
