import { api } from '../../api/client';
import { choose, confirm, toast } from '../../controls';
import { plural } from '../../design/format';
import type { ExportFormat, ExportQuery, ReplayReply, ReplayRequest } from '../../generated';

export async function replay(request: ReplayRequest) {
  const which = 'event' in request ? 'this FlowFile' : 'every FlowFile that the search finds';
  const message = `A copy of ${which} goes through its step again, and on from there. What is delivered is delivered a second time.`;
  if (!(await confirm({ title: 'Replay?', message, action: 'Replay' }))) return;
  const { count, skipped, reason } = await api.post<ReplayReply>('provenance/replay', request);
  const rest = skipped > 0 ? ` Skipped ${skipped}. ${reason}` : '';
  toast(`Replayed ${plural(count, 'FlowFile')}.${rest}`, skipped > 0 ? 'warning' : 'ok');
}

const exportEvents = (query: string, format: ExportFormat) =>
  api.save('provenance/export', { query, format } satisfies ExportQuery, `provenance.${format}`);

export async function actOnResults(query: string) {
  const options = [
    { title: 'Export as CSV…', value: () => exportEvents(query, 'csv') },
    { title: 'Export as JSON Lines…', value: () => exportEvents(query, 'jsonl') },
    { title: 'Replay them…', value: () => replay({ query }) },
  ];
  await (
    await choose({ label: 'With all results', options })
  )?.();
}
