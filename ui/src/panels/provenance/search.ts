import { useEffect, useRef, useState } from 'react';
import { useQuery } from '../../forms/query';
import type { ProvenancePage, ProvenanceQuery } from '../../generated';
import { useSession } from '../../session/context';

/** Fills one page. The API answers a long search in pieces, which are shown as they come. */
export function useEvents(request: ProvenanceQuery & { limit: number }, marks: string, pulse: unknown) {
  const session = useSession();
  const key = JSON.stringify([request, marks]);
  const [partial, setPartial] = useState<{ key: string; page: ProvenancePage }>();
  const wanted = useRef<string>(undefined);
  useEffect(() => () => void (wanted.current = undefined), []);

  async function fill() {
    wanted.current = key;
    let page = await session.api.getProvenance(request);
    while (page.next !== null && page.events.length < request.limit && wanted.current === key) {
      setPartial({ key, page });
      const rest = { ...request, before: page.next, limit: request.limit - page.events.length };
      const { events, next } = await session.api.getProvenance(rest);
      page = { events: [...page.events, ...events], next };
    }
    setPartial((shown) => (shown?.key === key ? undefined : shown));
    return page;
  }

  const query = useQuery(key, fill, { pulse, restMillis: 1000 });
  const soFar = partial?.key === key && !query.data ? partial.page : undefined;
  return { ...query, data: query.data ?? soFar, isSearching: !!soFar, cancel: () => void (wanted.current = undefined) };
}
