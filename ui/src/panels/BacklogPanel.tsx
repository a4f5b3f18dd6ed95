import { Inbox } from 'lucide-react';
import { Badge, EmptyState } from '../controls';
import { backlogAmount, describeBacklog } from '../design/backlog';
import { formatRate } from '../design/format';
import { nameOf } from '../flow/items';
import { Prose } from '../forms/Prose';
import type { ProcessorFigures } from '../generated';
import { AskBacklog, backlogOutlook } from '../inspector/BacklogCard';
import { useLive, useSession } from '../session/context';
import { useFlow } from '../session/flow';
import { reveal } from '../session/reveal';
import { DataTable, type Column } from './DataTable';

type Source = ProcessorFigures & { id: string };

/** Sources that failed come first, then those furthest behind. */
function behind({ backlog }: Source): number {
  if (backlog.state !== 'reported') return backlog.state === 'failed' ? Number.MAX_VALUE : 0.5;
  return backlog.flowfiles ?? backlog.records ?? backlog.bytes ?? 0;
}

export function BacklogPanel() {
  const session = useSession();
  const flow = useFlow((view) => view.flow);
  const listed = useLive((live) => live.flow?.listed);
  const sources = [...useLive((live) => live.processors)]
    .filter(([, figures]) => figures.backlog.state !== 'unsupported')
    .map(([id, figures]) => ({ ...figures, id }))
    .sort((a, b) => behind(b) - behind(a));
  if (sources.length === 0) {
    return (
      <EmptyState icon={Inbox} title="No source reports a backlog">
        Add one that can, such as ListFile, to see what is still to be taken in.
      </EmptyState>
    );
  }
  const columns: Column<Source>[] = [
    { title: 'Source', width: '20%', cell: ({ id }) => nameOf(flow, { table: 'processors', id }) },
    {
      title: 'Still at the source',
      width: '22%',
      cell: ({ backlog }) => {
        const wording = describeBacklog(backlog);
        return <Badge tone={wording?.tone}>{backlog.state === 'failed' ? 'Could not ask' : wording?.text}</Badge>;
      },
    },
    { title: 'Outlook', className: 'muted wraps', cell: (source) => <Prose>{backlogOutlook(source)}</Prose> },
    {
      title: 'Taking in',
      width: '90px',
      className: 'number',
      cell: ({ state, rate }) => (state === 'running' ? formatRate(rate) : state),
    },
    { title: 'Ask', width: '52px', className: 'number', cell: ({ id }) => <AskBacklog id={id} /> },
  ];
  return (
    <>
      {listed && (
        <p className="row toolbar small">Listed, and waiting in the flow to be fetched: {backlogAmount(listed)}</p>
      )}
      <DataTable
        label="Backlog"
        columns={columns}
        rows={sources}
        keyOf={({ id }) => id}
        onOpen={({ id }) => reveal(session, { table: 'processors', id })}
      />
    </>
  );
}
