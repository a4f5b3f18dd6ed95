/** The window's way to a server and back. */

import { api } from '../api/client';
import type { WatchRequest } from '../generated';

/** The page starts over, since the catalog, the flow and the figures are all another's. */
export async function watchServer(watch: boolean) {
  await api.post('server/watch', { watch } satisfies WatchRequest);
  location.reload();
}
