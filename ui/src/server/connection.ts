/** The way to a server and back. */

import { api } from '../api/client';
import { forgetToken } from '../host';
import { editsSaved } from '../session/edit';
import type { Session } from '../session/session';

/** The page starts over, since the catalog, the flow and the figures are all another's. */
export async function watchServer(watch: boolean) {
  await api.postServerWatch({ watch });
  location.reload();
}

export async function signOut(session: Session | undefined) {
  if (session) await editsSaved(session);
  forgetToken();
  history.replaceState(null, '');
  location.reload();
}
