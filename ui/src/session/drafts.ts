/** The fields that hold text which is not part of the flow yet. */

export interface OpenDraft {
  /** Its text was refused, and waits to be mended. */
  isRefused: boolean;
  /** Resolves when the text is saved, refused or given up. */
  commit: () => Promise<void>;
}

export const openDrafts = new Set<OpenDraft>();

export const hasPendingText = () => [...openDrafts].some((draft) => !draft.isRefused);

/** Saves what is typed. Says whether every field now shows what is in force. */
export async function settleDrafts() {
  await Promise.all([...openDrafts].map((draft) => draft.commit()));
  return [...openDrafts].every((draft) => !draft.isRefused);
}
