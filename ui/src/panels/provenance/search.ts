import { create } from 'zustand';
import { api } from '../../api/client';
import type { ProvenancePage, ProvenanceQuery } from '../../generated';
import { useFlowState } from '../../state/flow';
import { openPanel } from '../../state/preferences';

/** The query in force. It outlives the panel, so that others can set it. */
export const useSearch = create<{ query: string }>(() => ({ query: '' }));

type Subject = 'component' | 'flowfile' | 'parent';

export const term = (key: Subject, value: string) =>
  `${key}:${/^[\w.-]+$/.test(value) ? value : JSON.stringify(value)}`;

export function showProvenanceOf(key: Subject, value: string) {
  useSearch.setState({ query: term(key, value) });
  openPanel('provenance');
}

export const findEvents = (query: ProvenanceQuery) => api.get<ProvenancePage>('provenance', query);

useFlowState.subscribe((now, before) => {
  if (now.view?.path !== before.view?.path) useSearch.setState({ query: '' });
});
