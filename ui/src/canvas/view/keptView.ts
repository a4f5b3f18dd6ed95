/** Where the last view is kept: with the user's settings, or for a server's flow in this tab, since it has many users. */

import { api } from '../../api/client';
import { attempt } from '../../controls';
import type { Viewport } from '../../generated';
import { flowView } from '../../session/flow';
import { isOnServer, useSeat } from '../../state/signIn';

const SAVE_AFTER_MILLIS = 400;

const keyInTab = () => `view of ${useSeat.getState().address} ${flowView().path}`;

export async function keptView(): Promise<Viewport | null> {
  if (!isOnServer()) return api.getFlowViewport();
  return JSON.parse(sessionStorage.getItem(keyInTab()) ?? 'null') as Viewport | null;
}

/** Gives the timer of a save that is put off. */
export function keepView(view: Viewport): number | undefined {
  if (!isOnServer()) return window.setTimeout(() => attempt(api.postFlowViewport(view)), SAVE_AFTER_MILLIS);
  sessionStorage.setItem(keyInTab(), JSON.stringify(view));
  return undefined;
}
