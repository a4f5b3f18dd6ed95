import { useState, type SyntheticEvent } from 'react';
import { api } from '../api/client';
import { attempt, Button, Dialog, messageOf, Notice, TextInput } from '../controls';
import { useQuery } from '../forms/query';
import type { ServerChoice } from '../generated';
import { host } from '../host';
import { closeDialog, openDialog } from '../state/dialogs';
import { watchServer } from './connection';

const PURPOSES = {
  watch: { title: 'Watch a server', action: 'Watch', then: () => watchServer(true) },
  deploy: { title: 'Deploy to a server', action: 'Show the changes', then: () => openDialog('deploy') },
};

export function ConnectDialog({ purpose }: { purpose: keyof typeof PURPOSES }) {
  const { data: home } = useQuery('home', () => api.getHome());
  return home && <Form {...PURPOSES[purpose]} last={home.server} />;
}

function Form({
  title,
  action,
  then,
  last,
}: {
  title: string;
  action: string;
  then: () => unknown;
  last: ServerChoice | null;
}) {
  const [address, setAddress] = useState(last?.address ?? '');
  const [authorities, setAuthorities] = useState(last?.authorities ?? null);
  const [token, setToken] = useState('');
  const [failure, setFailure] = useState<string>();
  const [isBusy, setBusy] = useState(false);

  function connect(event: SyntheticEvent) {
    event.preventDefault();
    setBusy(true);
    api
      .postServerConnect({ server: { address, authorities }, token })
      .then(then)
      .catch((error: unknown) => setFailure(messageOf(error)))
      .finally(() => setBusy(false));
  }

  const pickAuthority = async () => setAuthorities((await host.window?.pick('file')) ?? null);
  const actions = (
    <>
      <Button onClick={closeDialog}>Cancel</Button>
      <Button variant="primary" type="submit" form="connect" disabled={isBusy}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog title={title} onClose={closeDialog} actions={actions}>
      <form id="connect" className="stack" onSubmit={connect}>
        <label className="field">
          Address
          <TextInput
            placeholder="https://flows.example:8470"
            value={address}
            onChange={(event) => setAddress(event.target.value)}
          />
        </label>
        <label className="field">
          Token
          <TextInput
            type="password"
            placeholder={last ? 'Leave it empty to use the last one' : 'From leat serve or leat token add'}
            value={token}
            onChange={(event) => setToken(event.target.value)}
          />
        </label>
      </form>
      <div className="row">
        <p className="grow muted">{authorities ?? 'Its certificate must be one that this computer trusts.'}</p>
        <Button small onClick={() => (authorities === null ? attempt(pickAuthority()) : setAuthorities(null))}>
          {authorities === null ? 'Trust an authority…' : 'Clear'}
        </Button>
      </div>
      {failure && <Notice tone="danger">{failure}</Notice>}
    </Dialog>
  );
}
