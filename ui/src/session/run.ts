import { api } from '../api/client';
import type { ControlAction } from '../generated';
import { editsSaved } from './edit';

/** `nodes` are processors and groups. Without them, the whole flow. */
export async function control(action: ControlAction, nodes?: string[]) {
  // A stop must not wait, since an edit may itself be waiting for the work in hand.
  if ((action === 'start' || action === 'run-once') && !(await editsSaved())) {
    throw new Error('Nothing was started, since an edit is not in force. Mend the field, or press Esc in it.');
  }
  await api.postControl({ action, nodes });
}
