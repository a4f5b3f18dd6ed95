import { create } from 'zustand';

export type InspectorTab = 'settings' | 'schedule' | 'data' | 'state' | 'help';

/** It stays from one processor to the next, so that the same thing can be compared across them. */
export const useInspectorTab = create<{ tab: InspectorTab }>(() => ({ tab: 'settings' }));

export const showTab = (tab: InspectorTab) => useInspectorTab.setState({ tab });

/** The tab that holds a key of a processor's table. */
export const tabOf = (key = ''): InspectorTab =>
  ['schedule', 'tasks', 'primary_only', 'penalty', 'yield'].includes(key) ? 'schedule' : 'settings';
