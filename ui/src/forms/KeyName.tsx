import { useSession } from '../session/context';
import { tryEdit } from '../session/edit';
import { useDraft } from './draft';
import { DraftInput } from './DraftInput';
import { Errors } from './Field';
import type { Path } from './settings';

/** The last key of a path, renamed in place. What refers to it follows. */
export function KeyName({ path }: { path: Path }) {
  const session = useSession();
  const name = path.at(-1) ?? '';
  const draft = useDraft(
    name,
    async (to) => to.trim() !== name && tryEdit(session, { op: 'rename-key', path, to: to.trim() }),
  );
  return (
    <>
      <DraftInput draft={draft} className="in-place" aria-label={`Name of ${name}`} />
      <Errors messages={[draft.error]} />
    </>
  );
}
