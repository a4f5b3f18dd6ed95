import { useState } from 'react';
import { Button, Notice, Select } from '../../controls';
import { formatBytes, formatCount } from '../../design/format';
import { Prose } from '../../forms/Prose';
import type { Case, PreviewFlowFile, PreviewBatch, PreviewStep } from '../../generated';
import { useSession } from '../../session/context';
import { useFlow } from '../../session/flow';
import { showPreview } from '../../session/preview';
import { useCatalog } from '../../state/catalog';
import { SampleDialog } from './dialogs';

const lines = (pairs: [string, string][]) => pairs.map((pair) => pair.join(': ')).join('\n');

/** What went into one step of a preview, and what came out. */
export function StepData({ step, sample }: { step: PreviewStep; sample: Case }) {
  const [pretending, setPretending] = useState(false);
  return (
    <div className="step-data">
      <section className="scroll" aria-label="Data in" tabIndex={0}>
        <Flowfiles title="In" passage={step.input} />
      </section>
      <section className="scroll" aria-label="Data out" tabIndex={0}>
        {step.error !== null && (
          <Notice tone="danger">
            <Prose>{step.error}</Prose>
          </Notice>
        )}
        {step.outputs.map((output) => (
          <Flowfiles key={output.relationship} title={`To ${output.relationship}`} passage={output} from={step.input} />
        ))}
        {step.is_pretended && (
          <Button small onClick={() => setPretending(true)}>
            Pretend an answer…
          </Button>
        )}
      </section>
      {pretending && <Pretend step={step} sample={sample} onClose={() => setPretending(false)} />}
    </div>
  );
}

function Flowfiles({ title, passage, from }: { title: string; passage: PreviewBatch; from?: PreviewBatch }) {
  const isNew = ([name, value]: [string, string]) =>
    name !== 'uuid' && !from?.flowfiles.every((input) => input.attributes[name] === value);
  const show = ({ size, text, attributes, settings }: PreviewFlowFile, index: number) => (
    <div key={index} className="previewed-flowfile">
      {settings && Object.keys(settings).length > 0 && (
        <pre data-tone="info">{`Would run with\n${lines(Object.entries(settings))}`}</pre>
      )}
      {text && <pre>{text}</pre>}
      <pre className="muted">{lines([...Object.entries(attributes).filter(isNew), ['size', formatBytes(size)]])}</pre>
    </div>
  );
  return (
    <>
      <h3 className="small toned" data-tone={passage.is_failure ? 'danger' : 'neutral'}>
        {title} · {formatCount(passage.count)}
      </h3>
      {passage.relationship !== 'original' && passage.flowfiles.map(show)}
    </>
  );
}

function Pretend({ step, sample, onClose }: { step: PreviewStep; sample: Case; onClose: () => void }) {
  const session = useSession();
  const { processor } = step;
  const type = useFlow((view) => view.flow.processors[processor]?.type);
  const names = useCatalog().types[type ?? '']?.relationships.map(({ name }) => name) ?? [];
  const [relationship, setRelationship] = useState(step.outputs[0]?.relationship ?? 'success');
  const others = sample.pretend?.filter((given) => given.processor !== processor) ?? [];
  return (
    <SampleDialog
      title="A pretend answer"
      given={sample.pretend?.find((given) => given.processor === processor)?.answer ?? {}}
      onClose={onClose}
      onDone={(answer) =>
        showPreview(session, { ...sample, pretend: [...others, { processor, relationship, answer }] })
      }
    >
      <label className="stack tight">
        Relationship
        <Select value={relationship} onChange={(event) => setRelationship(event.target.value)}>
          {names.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      </label>
    </SampleDialog>
  );
}
