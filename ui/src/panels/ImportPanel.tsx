import { attempt, Badge, Button, type Tone } from '../controls';
import { plural } from '../design/format';
import { Prose } from '../forms/Prose';
import type { ImportNote, ImportNoteKind } from '../generated';
import { goTo, placeOf } from '../inspector/places';
import { useImportReport, useSession } from '../session/context';
import { useFlow } from '../session/flow';
import { discardReport } from '../session/importReport';
import { useCatalog } from '../state/catalog';
import { DataTable, type Column } from './DataTable';

const KINDS: Record<ImportNoteKind, [string, Tone]> = {
  placeholder: ['Replace', 'danger'],
  unsupported: ['Not supported', 'danger'],
  secret: ['Secret', 'warning'],
  missing: ['Not in the file', 'warning'],
  command: ['Would run', 'info'],
  address: ['Would use', 'info'],
  changed: ['Differs', 'neutral'],
  'left-out': ['Left out', 'neutral'],
};

/** All that did not come over from NiFi as it was. */
export function ImportPanel() {
  const session = useSession();
  const { report } = useImportReport();
  const flow = useFlow((view) => view.flow);
  const catalog = useCatalog();
  if (!report) return null;
  const columns: Column<ImportNote>[] = [
    { title: 'Kind', width: '124px', cell: ({ kind }) => <Badge tone={KINDS[kind][1]}>{KINDS[kind][0]}</Badge> },
    { title: 'Where', width: '26%', cell: ({ path }) => placeOf(flow, catalog, path) },
    { title: 'What', className: 'wraps', cell: ({ message }) => <Prose>{message}</Prose> },
  ];
  return (
    <div className="column">
      <div className="row toolbar">
        <p className="grow">
          From NiFi: {plural(report.processors, 'processor')} and {plural(report.connections, 'connection')}, with{' '}
          {plural(report.placeholders.length, 'placeholder')}. Look at what it would run and use before you start it.
        </p>
        <Button small onClick={() => attempt(discardReport(session))}>
          Discard the report
        </Button>
      </div>
      <DataTable
        label="Import report"
        columns={columns}
        rows={report.notes}
        keyOf={(note) => String(report.notes.indexOf(note))}
        onOpen={({ path }) => goTo(session, path)}
        quietHead
      />
    </div>
  );
}
