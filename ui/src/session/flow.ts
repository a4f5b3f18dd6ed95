/** The open flow, as the API last showed it. Only the API changes it. */

import { create } from 'zustand';
import type { Catalog, Flow, FlowView } from '../generated';
import { select, selection, type Item } from './selection';

interface FlowState {
  /** Null if no flow is open, and undefined until that is known. */
  view: FlowView | null | undefined;
  catalog: Catalog;
  /** The group that the canvas shows; undefined is the top level. */
  group: string | undefined;
}

export const useFlowState = create<FlowState>(() => ({ view: undefined, catalog: { types: {} }, group: undefined }));

let lastOpen: FlowView | undefined;

/** The open flow. While its panels are being taken down, the one that has just closed. */
export function flowView(): FlowView {
  if (!lastOpen) throw new Error('No flow is open. Open or create one first.');
  return lastOpen;
}

/** For components that exist only while a flow is open. The selector must not build a new object. */
export const useFlow = <Part>(selector: (view: FlowView) => Part) => useFlowState(() => selector(flowView()));

export const useCatalog = () => useFlowState((state) => state.catalog);

export const exists = (flow: Flow, { table, id }: Item) => Object.hasOwn(flow[table], id);

/** Takes up a view from a reply or a live event. These can overtake one another. */
export function showView(view: FlowView | null) {
  const { view: before, group } = useFlowState.getState();
  if (view && before && view.revision < before.revision) return;
  const sameFlow = view !== null && view.path === before?.path;
  const kept = sameFlow ? selection().filter((item) => exists(view.flow, item)) : [];
  if (kept.length < selection().length) select(kept);
  const groupStays = sameFlow && group !== undefined && exists(view.flow, { table: 'groups', id: group });
  lastOpen = view ?? lastOpen;
  useFlowState.setState({ view, group: groupStays ? group : undefined });
}

/** Processors, groups and notes share one set of ids. */
export function nodeItem(flow: Flow, id: string): Item {
  const tables = ['groups', 'notes'] as const;
  return { table: tables.find((table) => exists(flow, { table, id })) ?? 'processors', id };
}

export function nameOf(flow: Flow, { table, id }: Item): string {
  if (table === 'notes') return 'Note';
  if (table !== 'connections') return flow[table][id]?.name ?? id;
  const connection = flow.connections[id];
  if (!connection) return id;
  const [from, to] = [connection.from, connection.to].map((end) => flow.processors[end]?.name ?? end);
  return `${from} → ${to}`;
}

/** A group and those around it, outermost first. */
export function groupPath(flow: Flow, group: string | undefined): string[] {
  const path: string[] = [];
  for (let id = group; id !== undefined && !path.includes(id); id = flow.groups[id]?.group) {
    if (exists(flow, { table: 'groups', id })) path.unshift(id);
  }
  return path;
}

export function openGroup(group: string | undefined) {
  if (group === useFlowState.getState().group) return;
  select([]);
  useFlowState.setState({ group });
}
