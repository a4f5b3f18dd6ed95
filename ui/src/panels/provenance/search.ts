import { useEffect, useRef, useState } from 'react';
import { create } from 'zustand';
import { api } from '../../api/client';
import { useQuery } from '../../forms/query';
import type { ProvenancePage, ProvenanceQuery } from '../../generated';
import { useFlowState } from '../../session/flow';
import { openPanel } from '../../state/preferences';

/** The query in force. It outlives the panel, so that others can set it. */
export const useSearch = create<{ query: string }>(() => ({ query: '' }));

type Subject = 'component' | 'flowfile';

export const term = (key: Subject, value: string) =>
  `${key}:${/^[\w.-]+$/.test(value) ? value : JSON.stringify(value)}`;

export function showProvenanceOf(key: Subject, value: string) {
  useSearch.setState({ query: term(key, value) });
  openPanel('provenance');
}

/** Fills one page. The API answers a long search in pieces, which are shown as they come. */
export function useEvents(request: ProvenanceQuery & { limit: number }, marks: string, pulse: unknown) {
  const key = JSON.stringify([request, marks]);
  const [partial, setPartial] = useState<{ key: string; page: ProvenancePage }>();
  const wanted = useRef<string>(undefined);
  useEffect(() => () => void (wanted.current = undefined), []);

  async function fill() {
    wanted.current = key;
    let page = await api.getProvenance(request);
    while (page.next !== null && page.events.length < request.limit && wanted.current === key) {
      setPartial({ key, page });
      const rest = { ...request, before: page.next, limit: request.limit - page.events.length };
      const { events, next } = await api.getProvenance(rest);
      page = { events: [...page.events, ...events], next };
    }
    setPartial((shown) => (shown?.key === key ? undefined : shown));
    return page;
  }

  const query = useQuery(key, fill, { pulse, restMillis: 1000 });
  const soFar = partial?.key === key && !query.data ? partial.page : undefined;
  return { ...query, data: query.data ?? soFar, isSearching: !!soFar, cancel: () => void (wanted.current = undefined) };
}

useFlowState.subscribe((now, before) => {
  if (now.view?.path !== before.view?.path) useSearch.setState({ query: '' });
});
