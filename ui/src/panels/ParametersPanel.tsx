import { Trash2 } from 'lucide-react';
import { useId } from 'react';
import { attempt, EmptyState, IconButton, Select } from '../controls';
import { AddByName } from '../forms/AddByName';
import { useDraft } from '../forms/draft';
import { DraftInput } from '../forms/DraftInput';
import { Errors } from '../forms/Field';
import { KeyName } from '../forms/KeyName';
import { focusField, saveSetting, useProblems, useSetting, type Path } from '../forms/settings';
import { toText } from '../forms/values';
import type { Edit } from '../generated';
import { useSession } from '../session/context';
import { edit, putSetInForce } from '../session/edit';
import { useFlow } from '../session/flow';
import { SecretValue } from './SecretValue';

/** A row for each parameter, and a column for each named set of values. */
export function ParametersPanel() {
  const session = useSession();
  const { flow, parameter_set, secrets } = useFlow((view) => view);
  const names = Object.keys(flow.parameters);
  const sets = Object.keys(flow.parameter_sets);

  async function addParameter(name: string) {
    await saveSetting(session, ['parameters', name], '');
    focusField(['parameters', name]);
  }

  function remove(name: string) {
    const paths = [['parameters', name], ...sets.map((set) => ['parameter_sets', set, name])];
    void edit(
      session,
      paths.map((path): Edit => ({ op: 'unset', path })),
      { label: `Remove ${name}` },
    );
  }

  async function addSet(set: string) {
    // A set that was removed while in force stays chosen, for undo. A new one of that name is not.
    if (parameter_set === null) await putSetInForce(session, null);
    await saveSetting(session, ['parameter_sets', set], {});
  }

  return (
    <>
      <div className="row toolbar parameter-tools">
        <AddByName small noun="parameter" taken={names} add={addParameter} />
        <AddByName
          small
          noun="secret"
          taken={names}
          add={(name) => saveSetting(session, ['parameters', name], { secret: true })}
        />
        <AddByName small noun="set" taken={sets} add={addSet} />
        <span className="grow" />
        {sets.length > 0 && (
          <Select
            aria-label="Set in force"
            value={parameter_set ?? ''}
            onChange={(event) => attempt(putSetInForce(session, event.target.value || null))}
          >
            <option value="">Run with the defaults</option>
            {sets.map((set) => (
              <option key={set} value={set}>
                Run with {set}
              </option>
            ))}
          </Select>
        )}
      </div>
      {names.length + sets.length === 0 ? (
        <EmptyState title="No parameters">
          <p>
            Add one, and write <code>{'#{name}'}</code> in any property. A set, such as production, gives parameters
            other values.
          </p>
        </EmptyState>
      ) : (
        <div className="scroll">
          <table className="data-table parameters" aria-label="Parameters">
            <thead>
              <tr>
                <th scope="col">Name</th>
                <th scope="col">Default</th>
                {sets.map((set) => (
                  <th key={set} scope="col">
                    {set} {set === parameter_set && '(in force)'}
                    <IconButton
                      small
                      variant="quiet"
                      icon={Trash2}
                      label={`Remove the set ${set}`}
                      onClick={() => attempt(saveSetting(session, ['parameter_sets', set], null))}
                    />
                  </th>
                ))}
                <td />
              </tr>
            </thead>
            <tbody>
              {names.map((name) => {
                const secret = Object.hasOwn(secrets, name) ? secrets[name] : undefined;
                return (
                  <tr key={name}>
                    <td className="mono">
                      <KeyName path={['parameters', name]} />
                    </td>
                    {secret ? (
                      <td colSpan={sets.length + 1} className="wraps">
                        <SecretValue name={name} {...secret} />
                      </td>
                    ) : (
                      <>
                        <Value path={['parameters', name]} label={`Value of ${name}`} />
                        {sets.map((set) => (
                          <Value
                            key={set}
                            path={['parameter_sets', set, name]}
                            label={`Value of ${name} in ${set}`}
                            inherited={toText(flow.parameters[name])}
                          />
                        ))}
                      </>
                    )}
                    <td>
                      <IconButton
                        small
                        variant="quiet"
                        icon={Trash2}
                        label={`Remove ${name}`}
                        onClick={() => remove(name)}
                      />
                    </td>
                  </tr>
                );
              })}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}

/** In a set, an empty field takes the `inherited` value. */
function Value({ path, label, inherited }: { path: Path; label: string; inherited?: string }) {
  const session = useSession();
  const draft = useDraft(
    toText(useSetting(path)),
    (text) => saveSetting(session, path, inherited === undefined ? text : text || null),
    path,
  );
  const problems = useProblems(path).map(({ message }) => message);
  const notes = useId();
  return (
    <td data-path={JSON.stringify(path)} className="wraps">
      <DraftInput draft={draft} className="mono" aria-label={label} aria-describedby={notes} placeholder={inherited} />
      <div id={notes}>
        <Errors messages={[draft.error, ...problems]} />
      </div>
    </td>
  );
}
