import { attempt, Button, choose, ComponentIcon } from '../controls';
import type { Path } from '../forms/settings';
import { toText } from '../forms/values';
import type { Service } from '../generated';
import { useSession } from '../session/context';
import { edit } from '../session/edit';
import { useCatalog } from '../state/catalog';

/** A component of a type that Leat lacks. Its settings can be read, and go to what replaces it. */
export function Placeholder({ path, component }: { path: Path; component: Service }) {
  const session = useSession();
  const { types } = useCatalog();
  const settings = [...Object.entries(component.properties), ...Object.entries(component.dynamic)];

  async function replace() {
    const options = Object.values(types)
      .filter(({ category }) => category !== 'structure' && (category === 'service') === (path[0] === 'services'))
      .map(({ name, summary, category }) => ({
        title: name,
        detail: summary,
        icon: <ComponentIcon kind={category} type={name} />,
        value: name,
      }));
    const type = await choose({ label: 'Replace with', options });
    if (type)
      await edit(session, { op: 'set', path: [...path, 'type'], value: type }, { label: `Replace with ${type}` });
  }

  return (
    <>
      <Button variant="primary" onClick={() => attempt(replace())}>
        Replace with…
      </Button>
      <p className="muted small">It keeps its wires and these settings. Any that the new type lacks are marked.</p>
      <dl className="stack kept-settings" aria-label="Kept settings">
        {settings.map(([key, value], index) => (
          <div key={index}>
            <dt className="muted small">{key}</dt>
            <dd className="mono">{toText(value)}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}
