import { Plus } from 'lucide-react';
import { useState } from 'react';
import { Button, messageOf, TextInput } from '../controls';
import { Errors } from './Field';

interface Props {
  /** Such as "parameter". */
  noun: string;
  taken: string[];
  add: (name: string) => Promise<unknown>;
  small?: boolean;
}

export function AddByName({ noun, taken, add, small }: Props) {
  const [name, setName] = useState('');
  const [error, setError] = useState<string>();

  async function submit(trimmed: string) {
    if (taken.includes(trimmed)) throw new Error(`\`${trimmed}\` is there already. Choose another name.`);
    await add(trimmed);
    setName('');
  }

  return (
    <form
      className="add-by-name"
      onSubmit={(event) => {
        event.preventDefault();
        submit(name.trim()).catch((failure: unknown) => setError(messageOf(failure)));
      }}
    >
      <div className="row">
        <TextInput
          aria-label={`New ${noun}`}
          aria-invalid={error !== undefined}
          placeholder={`New ${noun}`}
          value={name}
          onChange={(event) => {
            setName(event.target.value);
            setError(undefined);
          }}
        />
        <Button type="submit" small={small} icon={Plus} aria-label={`Add ${noun}`} disabled={!name.trim()}>
          Add
        </Button>
      </div>
      <Errors messages={[error]} />
    </form>
  );
}
