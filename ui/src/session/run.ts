import type { ControlAction } from '../generated';
import { editsSaved } from './edit';
import type { Session } from './session';

/** `nodes` are processors and groups. Without them, the whole flow. */
export async function control(session: Session, action: ControlAction, nodes?: string[]) {
  // A stop must not wait, since an edit may itself be waiting for the work in hand.
  if ((action === 'start' || action === 'run-once') && !(await editsSaved(session))) {
    throw new Error('Nothing was started, since an edit is not in force. Mend the field, or press Esc in it.');
  }
  await session.api.postControl({ action, nodes });
}
