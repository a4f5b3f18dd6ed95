import { api } from '../../api/client';
import { choose, confirm, toast } from '../../controls';
import { plural } from '../../design/format';
import type { Count, ExportFormat, ExportRequest, ReplayReply, ReplayRequest } from '../../generated';
import { host } from '../../host';

export async function replay(request: ReplayRequest) {
  const which = 'event' in request ? 'this FlowFile' : 'every FlowFile that the search finds';
  const message = `A copy of ${which} goes through its step again, and on from there. What is delivered is delivered a second time.`;
  if (!(await confirm({ title: 'Replay?', message, action: 'Replay' }))) return;
  const { count, skipped, reason } = await api.post<ReplayReply>('provenance/replay', request);
  const rest = skipped > 0 ? ` Skipped ${skipped}. ${reason}` : '';
  toast(`Replayed ${plural(count, 'FlowFile')}.${rest}`, skipped > 0 ? 'warning' : 'ok');
}

async function exportEvents(query: string, format: ExportFormat) {
  const path = await host.pick('save-file', undefined, `provenance.${format}`);
  if (path === null) return;
  const { count } = await api.post<Count>('provenance/export', { query, format, path } satisfies ExportRequest);
  toast(`Saved ${plural(count, 'event')} to ${path}`, 'ok');
}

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
