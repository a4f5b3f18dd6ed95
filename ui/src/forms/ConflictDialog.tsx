import { useState } from 'react';
import { create } from 'zustand';
import { Button, Dialog, toast } from '../controls';
import { Field } from './Field';

/** Two texts for one field, both begun from a third. */
export interface Conflict {
  /** Names the field. */
  subject: string;
  theirs: string;
  mine: string;
}

interface OpenConflict extends Conflict {
  serial: number;
  answer: (text?: string) => void;
}

const useConflicts = create<{ open: OpenConflict[] }>(() => ({ open: [] }));
let lastSerial = 0;

/** Resolves to the text to save, or to nothing if theirs stays. */
export function resolveConflict(conflict: Conflict): Promise<string | undefined> {
  const serial = ++lastSerial;
  return new Promise((resolve) => {
    function answer(text?: string) {
      useConflicts.setState(({ open }) => ({ open: open.filter((other) => other.serial !== serial) }));
      resolve(text);
    }
    useConflicts.setState(({ open }) => ({ open: [...open, { ...conflict, serial, answer }] }));
  });
}

/** Stays on the screen, so that the text can be copied. */
export const showUnsaved = (text: string, reason: string) => toast(`${reason} Not saved: ${text}`, 'danger');

function Choice({ subject, theirs, mine, answer }: OpenConflict) {
  const [text, setText] = useState(mine);
  const rows = Math.min(8, Math.max(2, theirs.split('\n').length, mine.split('\n').length));

  function putOff() {
    showUnsaved(text, 'The other text stays.');
    answer();
  }

  const actions = (
    <>
      <Button onClick={() => answer()}>Keep theirs</Button>
      <Button variant="primary" onClick={() => answer(text)}>
        Save mine
      </Button>
    </>
  );
  return (
    <Dialog title="This was changed while you typed" onClose={putOff} actions={actions}>
      <p>
        Someone else, or another window, changed <b>{subject}</b>.
      </p>
      <Field label="Their text, which is in force">
        {(control) => (
          <textarea {...control} className="input" rows={rows} readOnly placeholder="Empty" value={theirs} />
        )}
      </Field>
      <Field label="Your text" help="You can combine the two here. Undo brings theirs back.">
        {(control) => (
          <textarea
            {...control}
            className="input"
            rows={rows}
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        )}
      </Field>
    </Dialog>
  );
}

export function ConflictDialog() {
  const first = useConflicts(({ open }) => open[0]);
  return first ? <Choice key={first.serial} {...first} /> : null;
}
