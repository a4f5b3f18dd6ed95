import { useState, type ReactNode } from 'react';
import { attempt, Button, Dialog, TextInput } from '../../controls';
import type { SampleFlowFile } from '../../generated';

function actions(label: string, done: () => void, onClose: () => void) {
  return (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" onClick={done}>
        {label}
      </Button>
    </>
  );
}

interface Props {
  title: string;
  given: SampleFlowFile;
  onDone: (sample: SampleFlowFile) => void;
  onClose: () => void;
  children?: ReactNode;
}

export function SampleDialog({ title, given, onDone, onClose, children }: Props) {
  const [text, setText] = useState(given.text ?? '');
  const [attributes, setAttributes] = useState(
    Object.entries(given.attributes ?? {})
      .map((pair) => pair.join('='))
      .join('\n'),
  );
  function done() {
    const pairs = [...attributes.matchAll(/^([^=\n]+)=(.*)$/gm)].map(
      ([, name = '', value = '']) => [name.trim(), value] as const,
    );
    onDone({ text: text || undefined, attributes: Object.fromEntries(pairs) });
    onClose();
  }
  return (
    <Dialog title={title} onClose={onClose} actions={actions('Use it', done, onClose)}>
      {children}
      <label className="stack tight">
        Content
        <textarea
          className="input mono"
          rows={8}
          aria-label="Content"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <label className="stack tight">
        Attributes, one name=value on each line
        <textarea
          className="input mono"
          rows={3}
          value={attributes}
          onChange={(event) => setAttributes(event.target.value)}
        />
      </label>
    </Dialog>
  );
}

export function NameDialog({ onDone, onClose }: { onDone: (name: string) => Promise<void>; onClose: () => void }) {
  const [name, setName] = useState('');
  const done = () => attempt(onDone(name).then(onClose));
  return (
    <Dialog title="Save as test" onClose={onClose} actions={actions('Save', done, onClose)}>
      <p>The sample and its results are written to a file beside the flow. Leave out data that must not be shared.</p>
      <TextInput
        aria-label="Name of the test"
        placeholder="What it shows"
        value={name}
        onChange={(event) => setName(event.target.value)}
        onKeyDown={(event) => event.key === 'Enter' && done()}
      />
    </Dialog>
  );
}
