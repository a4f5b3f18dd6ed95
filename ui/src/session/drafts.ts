/** The fields that hold text which is not part of the flow yet. */

import type { Session } from './session';

export interface OpenDraft {
  /** Its text was refused, and waits to be mended. */
  isRefused: boolean;
  /** Resolves when the text is saved, refused or given up. */
  commit: () => Promise<void>;
}

export const hasPendingText = (session: Session) => [...session.drafts].some((draft) => !draft.isRefused);

/** Saves what is typed. Says whether every field now shows what is in force. */
export async function settleDrafts(session: Session) {
  await Promise.all([...session.drafts].map((draft) => draft.commit()));
  return [...session.drafts].every((draft) => !draft.isRefused);
}
