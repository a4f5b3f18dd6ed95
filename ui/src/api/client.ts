import type { LiveEvent } from '../generated';
import { toast } from '../controls';
import { host, type HostRequest } from '../host';
import { accepted, ApiFailure, received } from '../host/replies';
import { useSeat } from '../state/seat';

export { ApiFailure };

type Query = Record<string, string | number | boolean | null | undefined>;

async function send(path: string, init?: HostRequest) {
  try {
    return await accepted(host.fetch(path, init));
  } catch (error) {
    // The window's own dialogs try tokens too, and show the answer themselves.
    const isRevoked = error instanceof ApiFailure && error.error.code === 'unauthorized' && useSeat.getState().seat;
    if (isRevoked && !path.startsWith('server/')) useSeat.setState({ refusal: error });
    throw error;
  }
}

function withQuery(path: string, query: Query) {
  const given = Object.entries(query).flatMap(([key, value]) => (value == null ? [] : [[key, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** Paths are those of docs/api.md without the first slash, such as `flow/edits`. */
export const api = {
  async get<Reply>(path: string, query: Query = {}): Promise<Reply> {
    return (await received((await send(withQuery(path, query))).json())) as Reply;
  },

  async post<Reply = null>(path: string, body: object = {}): Promise<Reply> {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
    return (await received((await send(path, init)).json())) as Reply;
  },

  async bytes(path: string, query: Query): Promise<ArrayBuffer> {
    return received((await send(withQuery(path, query))).arrayBuffer());
  },

  /** Saves what a route gives as a file. */
  async save(path: string, query: Query, suggestedName: string) {
    const place = await host.save(withQuery(path, query), suggestedName);
    if (place !== null) toast(`Saved to ${place}`, 'ok');
  },

  subscribe: (onEvent: (event: LiveEvent) => void) => host.subscribe((message) => onEvent(message as LiveEvent)),
};
