import { useEffect, useRef, useState } from 'react';
import { Button, choose } from '../../controls';
import { formatDuration, plural } from '../../design/format';
import { Loaded } from '../../forms/Loaded';
import { useQuery } from '../../forms/query';
import { formatMoment } from '../../forms/wording';
import type { EventView } from '../../generated';
import { nameOf, useFlow } from '../../state/flow';
import { changedNames } from '../content/Attributes';
import { lineageOf } from './lineage';
import { findEvents, showProvenanceOf, term } from './search';

/** `ATTRIBUTES_MODIFIED` is too long for a column. */
export const eventWord = (type: string) => type.replace(/_MODIFIED$/, '');

const eventsOf = (uuid: string) => findEvents({ query: term('flowfile', uuid), limit: 200 });

async function chooseParent(parents: string[]) {
  const parent = await choose({
    label: 'Follow one of its parts',
    options: parents.map((value) => ({ title: value, value })),
  });
  if (parent) showProvenanceOf('flowfile', parent);
}

/** The steps of the chosen event's FlowFile, from where it came to where it went. */
export function Story({ chosen, onView }: { chosen: EventView; onView: (event: EventView) => void }) {
  const flow = useFlow((view) => view.flow);
  const lineage = useQuery(chosen.flowfile, () => lineageOf(chosen.flowfile, eventsOf));
  const [step, setStep] = useState(chosen);
  const current = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    current.current?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [lineage.data]);
  const changes = step.attributes_before && changedNames(step.attributes, step.attributes_before).length;

  return (
    <section className="detail" aria-label="Story">
      <Loaded query={lineage} what="its story">
        {({ events, clipped }) => (
          <ol className="story">
            {clipped && <li className="muted small">Earlier steps are left out</li>}
            {events.map((event, index) => {
              const before = events[index - 1];
              const isCurrent = event.id === step.id;
              return (
                <li key={event.id}>
                  <button
                    type="button"
                    ref={isCurrent ? current : undefined}
                    aria-pressed={isCurrent}
                    title={event.type}
                    onClick={() => setStep(event)}
                  >
                    <strong>{eventWord(event.type)}</strong>
                    <span className="truncate">{nameOf(flow, { table: 'processors', id: event.component })}</span>
                    <span className="muted figure">
                      {before ? `+ ${formatDuration(Math.max(0, event.time - before.time))}` : formatMoment(event.time)}
                    </span>
                  </button>
                </li>
              );
            })}
          </ol>
        )}
      </Loaded>
      <p className="scroll small story-detail">{step.detail}</p>
      <div className="row actions">
        <Button small onClick={() => onView(step)}>
          {changes ? `Content and ${plural(changes, 'attribute change')}` : 'Content and attributes'}
        </Button>
        {step.parents.length > 1 && (
          <Button small onClick={() => void chooseParent(step.parents)}>
            {plural(step.parents.length, 'part')}…
          </Button>
        )}
        <Button
          small
          title="The FlowFiles that were made from this one"
          onClick={() => showProvenanceOf('parent', step.flowfile)}
        >
          Offspring
        </Button>
      </div>
    </section>
  );
}
