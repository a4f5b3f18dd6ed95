/** Every change to the flow goes through here: one at a time, each on the flow as its maker saw it. */

import { create } from 'zustand';
import { api } from '../api/client';
import { messageOf, toast } from '../controls';
import type { Consent, Created, Edit, EditRequest, FlowView } from '../generated';
import { useConsent, withConsent } from './consent';
import { settleDrafts } from './drafts';
import { flowView, showView } from './flow';

export type EditOptions = Pick<EditRequest, 'label' | 'coalesce'>;

export const useEditing = create<{ unsaved: number }>(() => ({ unsaved: 0 }));

let latest: Promise<unknown> = Promise.resolve();

/** Saves what is typed, and waits for every edit. Says whether all of that is now in force. */
export async function editsSaved() {
  const { timesDeclined } = useConsent.getState();
  const isSettled = await settleDrafts();
  await latest;
  return isSettled && useConsent.getState().timesDeclined === timesDeclined;
}

/** What this page's changes made of each revision. A change that waits its turn follows these, and no one else's. */
const ownSuccessors = new Map<number, number>();

function inTurn<Reply extends { view: FlowView }>(send: (revision: number, consent: Consent) => Promise<Reply>) {
  let { revision } = flowView();
  async function change() {
    for (let next = ownSuccessors.get(revision); next; next = ownSuccessors.get(next)) revision = next;
    const reply = await withConsent((consent) => send(revision, consent));
    if (reply && reply.view.revision !== revision) ownSuccessors.set(revision, reply.view.revision);
    if (reply) showView(reply.view);
    return reply;
  }
  function count(step: number) {
    useEditing.setState(({ unsaved }) => ({ unsaved: unsaved + step }));
    if (useEditing.getState().unsaved === 0) ownSuccessors.clear();
  }
  count(1);
  const done = latest.then(change).finally(() => count(-1));
  latest = done.catch(() => undefined);
  return done;
}

/** One undo step. Rejects with an `ApiFailure`, for callers that show errors in place. */
export async function tryEdit(edits: Edit | Edit[], options: EditOptions = {}): Promise<Created | undefined> {
  const reply = await inTurn((revision, consent) =>
    api.postFlowEdits({ revision, consent, edits: [edits].flat(), ...options }),
  );
  return reply?.created;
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

export const stepThroughHistory = (direction: 'undo' | 'redo') =>
  inTurn(async (revision, consent) => {
    const step = direction === 'undo' ? api.postFlowUndo : api.postFlowRedo;
    return { view: await step({ revision, consent }) };
  });

export const putSetInForce = (name: string | null) =>
  inTurn(async (_, consent) => ({ view: await api.postFlowParameterSet({ name, consent }) }));

/** For an outside edit that is held back until someone agrees to what it does. */
export async function acceptOutsideEdit() {
  const view = await withConsent((consent) => api.postFlowAccept({ consent }));
  if (view) showView(view);
}
