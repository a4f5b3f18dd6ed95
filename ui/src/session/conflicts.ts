import { toast } from '../controls';
import type { Session } from './session';

/** Two texts for one field, both begun from a third. */
export interface Conflict {
  /** Names the field. */
  subject: string;
  theirs: string;
  mine: string;
}

export interface OpenConflict extends Conflict {
  serial: number;
  answer: (text?: string) => void;
}

let lastSerial = 0;

/** Resolves to the text to save, or to nothing if theirs stays. */
export function resolveConflict(session: Session, conflict: Conflict): Promise<string | undefined> {
  const serial = ++lastSerial;
  return new Promise((resolve) => {
    function answer(text?: string) {
      session.conflicts.setState(({ open }) => ({ open: open.filter((other) => other.serial !== serial) }));
      resolve(text);
    }
    session.conflicts.setState(({ open }) => ({ open: [...open, { ...conflict, serial, answer }] }));
  });
}

/** Stays on the screen, so that the text can be copied. */
export const showUnsaved = (text: string, reason: string) => toast(`${reason} Not saved: ${text}`, 'danger');

export function abandonConflicts(session: Session) {
  for (const { mine, answer } of session.conflicts.getState().open) {
    showUnsaved(mine, 'The flow was closed.');
    answer();
  }
}
