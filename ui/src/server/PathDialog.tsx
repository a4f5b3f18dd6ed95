import { ArrowUp, File, Folder } from 'lucide-react';
import { useState, type KeyboardEvent } from 'react';
import { Button, Dialog, IconButton, Notice, TextInput } from '../controls';
import { useQuery } from '../forms/query';
import type { FolderEntry, FolderQuery } from '../generated';
import { usePathQuestion, useSession } from '../session/context';
import type { PathQuestion } from '../session/pickPath';

/** Chooses a folder or a file on the server. */
export function PathDialog() {
  const { asked } = usePathQuestion();
  return asked && <Browser {...asked} />;
}

function Browser({ kind, start, answer }: PathQuestion) {
  const session = useSession();
  /** What was typed or clicked. Until then, the folder that the dialog opened in. */
  const [wanted, setWanted] = useState<string>();
  const query = { path: wanted ?? start, files: kind === 'file' } satisfies FolderQuery;
  const { data, latest, error } = useQuery(query, () => session.api.getFolder(query), { settleMillis: 80 });
  const path = wanted ?? latest?.path ?? '';
  const isChoice = path.trim() !== '' && (kind === 'folder' || (wanted !== undefined && data?.is_as_asked === false));
  const isNew = kind === 'folder' && wanted !== undefined && data?.is_as_asked === false;
  const choose = () => isChoice && answer(data?.is_as_asked ? data.path : path);
  const open = (entry: FolderEntry) => (entry.is_folder ? setWanted(entry.path) : answer(entry.path));

  function chooseOnEnter(event: KeyboardEvent) {
    if (event.key !== 'Enter') return;
    // Or the key would go on to press the button that opened the dialog, which gets the focus back.
    event.preventDefault();
    choose();
  }

  const actions = (
    <>
      <Button onClick={() => answer(null)}>Cancel</Button>
      <Button variant="primary" disabled={!isChoice} onClick={choose}>
        Choose
      </Button>
    </>
  );
  return (
    <Dialog title={`Choose a ${kind} on the server`} onClose={() => answer(null)} actions={actions}>
      <div className="row">
        <TextInput
          className="mono"
          aria-label="Path"
          value={path}
          onChange={(event) => setWanted(event.target.value)}
          onKeyDown={chooseOnEnter}
        />
        <IconButton
          icon={ArrowUp}
          label="Up one folder"
          disabled={!latest?.parent}
          onClick={() => setWanted(latest?.parent ?? undefined)}
        />
      </div>
      {error !== undefined && <Notice tone="danger">{error}</Notice>}
      <ul className="path-entries" aria-label="In this folder">
        {latest?.entries.map((entry) => (
          <li key={entry.path}>
            <Button variant="quiet" icon={entry.is_folder ? Folder : File} onClick={() => open(entry)}>
              <span className="truncate">{entry.name}</span>
            </Button>
          </li>
        ))}
        {latest?.entries.length === 0 && (
          <li className="muted">{kind === 'folder' ? 'It has no folders in it.' : 'It is empty.'}</li>
        )}
        {latest?.has_more && <li className="muted">It holds more. Type the path of one that is not listed.</li>}
      </ul>
      <p className="muted small" role="status">
        {isNew ? 'There is no such folder yet. You can still choose it.' : `Click a ${kind}, or type its path.`}
      </p>
    </Dialog>
  );
}
