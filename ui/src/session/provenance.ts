import { openPanel } from '../state/preferences';
import type { Session } from './session';

type Subject = 'component' | 'flowfile';

export const term = (key: Subject, value: string) =>
  `${key}:${/^[\w.-]+$/.test(value) ? value : JSON.stringify(value)}`;

export function showProvenanceOf(session: Session, key: Subject, value: string) {
  session.provenanceSearch.setState({ query: term(key, value) });
  openPanel('provenance');
}
