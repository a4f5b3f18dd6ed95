/** Whether the page shows a server's flow, and as whom. */

import { create } from 'zustand';
import type { Seat } from '../generated';
import { host } from '../host';

interface SeatState {
  /** Null while the window shows this computer's flow. */
  seat: Seat | null;
  address: string;
  /** Why the server would not let the page in. */
  refusal?: Error;
  /** Why its live events have stopped. */
  lost?: string;
}

export const useSeat = create<SeatState>(() => ({ seat: null, address: location.origin }));

export const isOnServer = () => useSeat.getState().seat !== null;
export const isReadOnly = () => useSeat.getState().seat?.caller.role === 'read-only';

/** What chooses a path for the flow. The system's dialog knows nothing of a server's files. */
export const pathPicker = () => (isOnServer() ? undefined : host.window);
