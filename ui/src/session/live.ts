/** Live figures. They are kept apart from the flow and read by id, so a tick redraws only what it changed. */

import type { Bottleneck, ConnectionStatus, Figures, ProcessorFigures, Rollup, StorageStatus } from '../generated';
import { useLive } from './context';
import type { Session } from './session';

export interface Live {
  processors: ReadonlyMap<string, ProcessorFigures>;
  connections: ReadonlyMap<string, ConnectionStatus>;
  groups: ReadonlyMap<string, Rollup>;
  flow?: Rollup;
  bottleneck?: Bottleneck | null;
  storage?: StorageStatus;
  /** The nodes of a cluster that these figures lack, as a list to show. */
  missing?: string;
}

export const useProcessorLive = (id: string) => useLive((live) => live.processors.get(id));
export const useConnectionLive = (id: string) => useLive((live) => live.connections.get(id));
export const useGroupLive = (id: string) => useLive((live) => live.groups.get(id));
export const useTotals = () => useLive((live) => live.flow);

export function takeFigures(
  session: Session,
  { full, processors, connections, groups, flow, bottleneck, storage, missing }: Figures,
) {
  function merged<T>(known: ReadonlyMap<string, T>, changed: Record<string, T>) {
    const entries = Object.entries(changed);
    if (full) return new Map(entries);
    return entries.length > 0 ? new Map([...known, ...entries]) : known;
  }

  session.live.setState((live) => ({
    processors: merged(live.processors, processors),
    connections: merged(live.connections, connections),
    groups: merged(live.groups, groups),
    flow,
    bottleneck,
    storage,
    missing: missing.join(', '),
  }));
}
