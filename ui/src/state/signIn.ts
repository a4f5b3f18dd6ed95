/** Whether the page shows a server's flow, and as whom. */

import { create } from 'zustand';
import type { Seat } from '../generated';

interface SeatState {
  /** Null while the window shows this computer's flow. */
  seat: Seat | null;
  address: string;
  /** Why the server would not let the page in. */
  refusal?: Error;
  /** Why its live events have stopped. */
  lost?: string;
}

export const useSeat = create<SeatState>(() => ({ seat: null, address: '' }));

export const isOnServer = () => useSeat.getState().seat !== null;
export const isReadOnly = () => useSeat.getState().seat?.caller.role === 'read-only';
