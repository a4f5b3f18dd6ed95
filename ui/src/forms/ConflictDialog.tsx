import { useState } from 'react';
import { Button, Dialog } from '../controls';
import { showUnsaved, type OpenConflict } from '../session/conflicts';
import { useConflicts } from '../session/context';
import { Field } from './Field';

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
