/** Changes to the tests file. Undo does not cover it, so each is confirmed. */

import { confirm, toast } from '../../controls';
import type { Case } from '../../generated';
import type { Session } from '../../session/session';

export async function updateTest(session: Session, sample: Case) {
  const message =
    'From now on it expects what the flow gives for this sample, in place of all that it expected before.';
  if (!(await confirm({ title: `Update “${sample.name}”?`, message, action: 'Update' }))) return;
  await session.api.postTestsUpdate(sample);
  toast(`Updated “${sample.name}”.`, 'ok');
}

export async function deleteTest(session: Session, { name }: Case) {
  const message = 'It is removed from the tests file, with its sample. Undo does not bring it back.';
  if (!(await confirm({ title: `Delete “${name}”?`, message, action: 'Delete', danger: true }))) return;
  await session.api.postTestsDelete({ name });
}
