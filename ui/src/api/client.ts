import type { ApiError, LiveEvent } from '../generated';
import { toast } from '../controls';
import { host, type HostRequest } from '../host';

/** A refusal by the API. Its message is ready to show. */
export class ApiFailure extends Error {
  constructor(readonly error: ApiError) {
    super(error.message);
  }
}

type Query = Record<string, string | number | boolean | null | undefined>;

async function send(path: string, init?: HostRequest) {
  const response = await host.fetch(path, init);
  if (!response.ok) throw new ApiFailure((await response.json()) as ApiError);
  return response;
}

function withQuery(path: string, query: Query) {
  const given = Object.entries(query).flatMap(([key, value]) => (value == null ? [] : [[key, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** Paths are those of docs/api.md without the first slash, such as `flow/edits`. */
export const api = {
  async get<Reply>(path: string, query: Query = {}): Promise<Reply> {
    return (await (await send(withQuery(path, query))).json()) as Reply;
  },

  async post<Reply = null>(path: string, body: object = {}): Promise<Reply> {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
    return (await (await send(path, init)).json()) as Reply;
  },

  async bytes(path: string, query: Query): Promise<ArrayBuffer> {
    return (await send(withQuery(path, query))).arrayBuffer();
  },

  /** Saves what a route gives as a file. */
  async save(path: string, query: Query, suggestedName: string) {
    const place = await host.save(withQuery(path, query), suggestedName);
    if (place !== null) toast(`Saved to ${place}`, 'ok');
  },

  subscribe: (onEvent: (event: LiveEvent) => void) => host.subscribe((message) => onEvent(message as LiveEvent)),
};
