import { useState } from 'react';
import { Button, Dialog } from '../../controls';
import { formatBytes } from '../../design/format';
import { formatMoment } from '../../design/wording';
import { Loaded } from '../../forms/Loaded';
import { pageCount, Pager } from '../../forms/Pager';
import { useQuery } from '../../forms/query';
import type { Relative, RelativesQuery } from '../../generated';
import { useSession } from '../../session/context';
import { DataTable, type Column } from '../DataTable';

const PAGE = 100;

const COLUMNS: Column<Relative>[] = [
  { title: 'Name', className: 'mono', cell: ({ seen }) => seen?.name ?? 'No longer kept' },
  { title: 'Time', width: '126px', className: 'mono', cell: ({ seen }) => seen && formatMoment(seen.time, true) },
  { title: 'Size', width: '70px', className: 'number', cell: ({ seen }) => seen && formatBytes(seen.size) },
];

export interface Listing extends Pick<RelativesQuery, 'flowfile' | 'side' | 'except'> {
  title: string;
}

interface Props {
  listing: Listing;
  onChoose: (flowfile: string) => void;
  onClose: () => void;
}

/** The parts of a merged FlowFile, or the FlowFiles that were made from one. */
export function RelativesDialog({ listing: { title, ...which }, onChoose, onClose }: Props) {
  const session = useSession();
  const [page, setPage] = useState(0);
  const request = { ...which, offset: page * PAGE, limit: PAGE } satisfies RelativesQuery;
  const relatives = useQuery(request, () => session.api.getProvenanceRelatives(request));
  const actions = (
    <>
      <Pager page={page} pages={pageCount(relatives.latest?.total ?? 0, PAGE)} onChange={setPage} />
      <Button onClick={onClose}>Close</Button>
    </>
  );
  return (
    <Dialog title={title} onClose={onClose} actions={actions}>
      <div className="relatives">
        <Loaded query={relatives} what="them">
          {({ items }) => (
            <DataTable
              label={title}
              columns={COLUMNS}
              rows={items}
              keyOf={({ flowfile }) => flowfile}
              onOpen={({ flowfile }) => {
                onClose();
                onChoose(flowfile);
              }}
            />
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}
