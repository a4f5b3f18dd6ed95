/** Whatever goes wrong with a request becomes an `ApiFailure`, so that no browser's own words reach the user. */

import type { ApiError } from '../generated';

/** Its message is ready to show. */
export class ApiFailure extends Error {
  constructor(readonly error: ApiError) {
    super(error.message);
  }
}

const unreachable = (message: string) =>
  new ApiFailure({ code: 'unreachable', message, line: null, queues: [], question: null });

/** For a request, or the reading of its reply. */
export async function received<T>(transfer: Promise<T>): Promise<T> {
  try {
    return await transfer;
  } catch {
    throw unreachable('Leat does not answer. Check that it is running and can be reached, and try again.');
  }
}

const isApiError = (body: unknown): body is ApiError =>
  typeof body === 'object' && body !== null && 'code' in body && 'message' in body;

export async function accepted(request: Promise<Response>): Promise<Response> {
  const response = await received(request);
  if (response.ok) return response;
  const body: unknown = await response.json().catch(() => undefined);
  if (isApiError(body)) throw new ApiFailure(body);
  throw unreachable(`Something on the way to Leat, such as a proxy, answered with status ${response.status}.`);
}
