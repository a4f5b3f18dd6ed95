import { useState, type SyntheticEvent } from 'react';
import { attempt, Button, Dialog, messageOf, Notice, TextInput } from '../controls';
import { host } from '../host';
import { createFlow } from './opening';

export function NewFlowDialog({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState('');
  const [path, setPath] = useState<string>();
  const [failure, setFailure] = useState<string>();

  function create(event: SyntheticEvent) {
    event.preventDefault();
    createFlow({ name: name.trim() || undefined, path }).then(onClose, (error: unknown) =>
      setFailure(messageOf(error)),
    );
  }

  async function pickPlace() {
    setPath((await host.window?.pick('save-flow', undefined, `${name.trim() || 'Untitled'}.flow.toml`)) ?? path);
  }

  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button variant="primary" type="submit" form="new-flow">
        Create
      </Button>
    </>
  );
  return (
    <Dialog title="New flow" onClose={onClose} actions={actions}>
      <form id="new-flow" onSubmit={create}>
        <TextInput
          aria-label="Name of the flow"
          placeholder="Name, such as Sort orders"
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      </form>
      <div className="row">
        <p className="grow muted">{path ?? 'It gets a folder of its own among your flows.'}</p>
        <Button small onClick={() => attempt(pickPlace())}>
          Choose a place…
        </Button>
      </div>
      {failure && <Notice tone="danger">{failure}</Notice>}
    </Dialog>
  );
}
