/** Every change to the flow goes through here: one at a time, each on the latest revision. */

import { create } from 'zustand';
import { api, ApiFailure } from '../api/client';
import { messageOf, toast } from '../controls';
import type { Created, Edit, EditReply, EditRequest, FlowView, QueueLoad } from '../generated';
import { flowView, showView } from './flow';

export type EditOptions = Pick<EditRequest, 'label' | 'coalesce'>;

/** A change that waits for the user to say what becomes of queued data. */
export interface Orphaning {
  queues: QueueLoad[];
  /** Makes the change again. */
  retry: () => Promise<void>;
  cancel: () => void;
}

export const useEditing = create<{ unsaved: number; orphaning?: Orphaning }>(() => ({ unsaved: 0 }));

export const orphanedBy = (error: unknown) =>
  error instanceof ApiFailure && error.error.code === 'would-orphan' ? error.error.queues : undefined;

/** Resolves to nothing if the change would orphan data and the user calls it off. */
async function mindingQueues<Reply>(change: () => Promise<Reply>): Promise<Reply | undefined> {
  try {
    return await change();
  } catch (error) {
    const queues = orphanedBy(error);
    if (!queues) throw error;
    const reply = await new Promise<Reply | undefined>((resolve) => {
      const orphaning = { queues, retry: () => change().then(resolve), cancel: () => resolve(undefined) };
      useEditing.setState({ orphaning });
    });
    useEditing.setState({ orphaning: undefined });
    return reply;
  }
}

let latest: Promise<unknown> = Promise.resolve();

/** A click on a button also saves the field that it leaves, and should act on what was typed there. */
export const editsSaved = () => latest;

function inTurn<Reply>(change: () => Promise<Reply>) {
  const count = (step: number) => useEditing.setState(({ unsaved }) => ({ unsaved: unsaved + step }));
  count(1);
  const done = latest.then(() => mindingQueues(change)).finally(() => count(-1));
  latest = done.catch(() => undefined);
  return done;
}

/** One undo step. Rejects with an `ApiFailure`, for callers that show errors in place. */
export function tryEdit(edits: Edit | Edit[], options: EditOptions = {}): Promise<Created | undefined> {
  return inTurn(async () => {
    const request: EditRequest = { revision: flowView().revision, edits: [edits].flat(), ...options };
    const { view, created } = await api.post<EditReply>('flow/edits', request);
    showView(view);
    return created;
  });
}

/** Like `tryEdit`, but shows a failure as a toast and resolves to nothing. */
export async function edit(edits: Edit | Edit[], options?: EditOptions): Promise<Created | undefined> {
  try {
    return await tryEdit(edits, options);
  } catch (error) {
    toast(messageOf(error), 'danger');
    return undefined;
  }
}

export function stepThroughHistory(direction: 'undo' | 'redo') {
  return inTurn(async () => {
    const { revision, [direction]: step } = flowView();
    if (step !== null) showView(await api.post<FlowView>(`flow/${direction}`, { revision }));
  });
}
