import { useState } from 'react';
import { api } from '../../api/client';
import { Button, Dialog } from '../../controls';
import { formatDuration, plural } from '../../design/format';
import { Facts } from '../../forms/Facts';
import { Loaded } from '../../forms/Loaded';
import { useQuery } from '../../forms/query';
import { formatMoment } from '../../forms/wording';
import type { Lineage, LineageNode } from '../../generated';
import { flowView, nameOf } from '../../state/flow';
import { answers, generations, parentsOf } from './family';
import { showProvenanceOf } from './search';

const [WIDTH, GAP, LINE, PADDING] = [290, 44, 18, 42];

const named = (id: string) => nameOf(flowView().flow, { table: 'processors', id });

export const useLineage = (flowfile: string) =>
  useQuery(flowfile, () => api.get<Lineage>('provenance/lineage', { flowfile }));

function place(lineage: Lineage) {
  return generations(lineage).flatMap((column, depth) => {
    let next = 0;
    return column.map((node) => {
      const folds = [node.more_events, node.more_parents, node.more_children].filter(Boolean).length;
      const box = {
        left: depth * (WIDTH + GAP),
        top: next,
        width: WIDTH,
        height: PADDING + LINE * (node.events.length + folds),
      };
      next += box.height + 12;
      return { node, ...box };
    });
  });
}

export function LineageGraph({ flowfile, onClose }: { flowfile: string; onClose: () => void }) {
  const [subject, setSubject] = useState(flowfile);
  const lineage = useLineage(subject);
  function list(key: 'parent' | 'flowfile', uuid: string) {
    showProvenanceOf(key, uuid);
    onClose();
  }

  function card({ flowfile, events, more_events, more_parents, more_children }: LineageNode) {
    const fold = (count: number, noun: string, key: 'parent' | 'flowfile') =>
      count > 0 && (
        <button type="button" className="fold" onClick={() => list(key, flowfile)}>
          + {plural(count, noun)}
        </button>
      );
    return (
      <>
        <button
          type="button"
          className="truncate mono"
          title="Follow this FlowFile"
          onClick={() => setSubject(flowfile)}
        >
          {events.at(-1)?.attributes.filename ?? 'No longer kept'}
        </button>
        {fold(more_parents, 'more part', 'flowfile')}
        {events.map(({ id, type, component, time, detail }, index) => (
          <div key={id} className="row" title={detail}>
            <b>{type.replace(/_MODIFIED$/, '')}</b>
            <span className="grow truncate">{named(component)}</span>
            <span className="muted figure">
              {index === 0 ? formatMoment(time, true) : `+ ${formatDuration(time - (events[index - 1]?.time ?? time))}`}
            </span>
          </div>
        ))}
        {fold(more_events, 'more event', 'flowfile')}
        {fold(more_children, 'more FlowFile', 'parent')}
      </>
    );
  }

  function graph(lineage: Lineage) {
    const boxes = place(lineage);
    const { origin, changers, deliveries } = answers(lineage, subject);
    const size = {
      width: Math.max(0, ...boxes.map((box) => box.left + box.width)),
      height: Math.max(0, ...boxes.map((box) => box.top + box.height)),
    };
    const curves = boxes.flatMap((child) =>
      boxes
        .filter(({ node }) => parentsOf(child.node).includes(node.flowfile))
        .map(
          ({ left, top }) =>
            `M${left + WIDTH},${top + 16} C${child.left},${top + 16} ${left + WIDTH},${child.top + 16} ${child.left},${child.top + 16}`,
        ),
    );
    const sent = deliveries[0];
    const others = deliveries.length > 1 ? ', and more' : '';
    return (
      <>
        <Facts
          facts={[
            [
              'Came from',
              origin ? `${origin.detail || named(origin.component)}, ${formatMoment(origin.time)}` : 'No longer kept',
            ],
            ['Changed by', changers.map(named).join(', ') || 'Nothing'],
            ['Delivered', sent ? `${formatMoment(sent.time)} to ${sent.detail}${others}` : 'No delivery is recorded'],
          ]}
        />
        <div className="scroll lineage" tabIndex={0}>
          <svg {...size} aria-hidden>
            <path d={curves.join(' ')} />
          </svg>
          {boxes.map(({ node, ...box }) => (
            <div key={node.flowfile} className="relative" data-chosen={node.flowfile === subject} style={box}>
              {card(node)}
            </div>
          ))}
        </div>
      </>
    );
  }

  return (
    <Dialog wide title="Lineage" onClose={onClose} actions={<Button onClick={onClose}>Close</Button>}>
      <Loaded query={lineage} what="its lineage">
        {graph}
      </Loaded>
    </Dialog>
  );
}
