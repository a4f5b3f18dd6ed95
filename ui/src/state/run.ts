import { api } from '../api/client';
import type { ControlAction, ControlRequest } from '../generated';

/** `nodes` are processors and groups. Without them, the whole flow. */
export async function control(action: ControlAction, nodes?: string[]) {
  await api.post('control', { action, nodes } satisfies ControlRequest);
}
