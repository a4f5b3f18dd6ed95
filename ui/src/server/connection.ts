/** The way to a server and back. */

import { api } from '../api/client';
import type { WatchRequest } from '../generated';
import { forgetToken } from '../host';
import { editsSaved } from '../state/edit';

/** The page starts over, since the catalog, the flow and the figures are all another's. */
export async function watchServer(watch: boolean) {
  await api.post('server/watch', { watch } satisfies WatchRequest);
  location.reload();
}

export async function signOut() {
  await editsSaved();
  forgetToken();
  history.replaceState(null, '');
  location.reload();
}
