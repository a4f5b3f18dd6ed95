import { KeyRound } from 'lucide-react';
import { useState } from 'react';
import { attempt, Badge, Button, TextInput } from '../controls';
import { storeSecret, useKeychain } from '../forms/secrets';
import type { SecretView } from '../generated';
import { useSession } from '../session/context';

const SOURCES = { keychain: 'In the keychain', environment: 'From the environment', missing: 'Not supplied' };

/** Says where a secret comes from and takes a new value. The value itself is never shown. */
export function SecretValue({ name, source, variable }: SecretView & { name: string }) {
  const session = useSession();
  const keychain = useKeychain();
  const [value, setValue] = useState('');
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        attempt(storeSecret(session, name, value).then(() => setValue('')));
      }}
    >
      <Badge tone={source === 'missing' ? 'warning' : 'ok'}>
        <KeyRound aria-hidden />
        {SOURCES[source]}
      </Badge>
      {source === 'environment' ? (
        <code>{variable}</code>
      ) : keychain?.unavailable ? (
        <span title={keychain.unavailable}>
          There is no keychain here. Start Leat with the environment variable <code>{variable}</code> set.
        </span>
      ) : (
        <>
          <TextInput
            type="password"
            aria-label={`Value of ${name}`}
            placeholder={source === 'keychain' ? 'A new value' : 'Its value'}
            value={value}
            onChange={(event) => setValue(event.target.value)}
          />
          <Button small type="submit" disabled={!value}>
            Store
          </Button>
          {source === 'keychain' && (
            <Button small onClick={() => attempt(storeSecret(session, name, null))}>
              Forget
            </Button>
          )}
        </>
      )}
    </form>
  );
}
