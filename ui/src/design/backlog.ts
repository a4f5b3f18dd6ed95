/** How a backlog is put into words. What is not known is never written as zero. */

import type { Tone } from '../controls';
import type { Backlog, BacklogReport, BacklogTotal, BacklogTrend } from '../generated';
import { formatBytes, formatDuration, plural } from './format';

export interface Wording {
  text: string;
  tone: Tone;
}

export function isCaughtUp({ flowfiles, bytes, records, precision }: Backlog) {
  const known = [flowfiles, bytes, records].filter((amount) => amount !== null);
  return precision === 'exact' && known.length > 0 && known.every((amount) => amount === 0);
}

/** `≥ 48,210 files · 3.1 GB`; empty if it has no numbers. */
export function backlogAmount({ flowfiles, bytes, records, precision }: Backlog) {
  const parts = [
    flowfiles !== null && plural(flowfiles, 'file'),
    records !== null && (records > 0 || flowfiles === null) && plural(records, 'record'),
    bytes !== null && formatBytes(bytes),
  ].filter(Boolean);
  return parts.length > 0 ? `${precision === 'at-least' ? '≥ ' : ''}${parts.join(' · ')}` : '';
}

function describe(backlog: Backlog, suffix: string): Wording {
  if (isCaughtUp(backlog)) return { text: 'Caught up', tone: 'ok' };
  const amount = backlogAmount(backlog);
  return amount ? { text: amount + suffix, tone: 'info' } : { text: 'Backlog unknown', tone: 'neutral' };
}

const trendWords = (trend?: BacklogTrend | null) =>
  trend?.direction === 'falling' ? ` ↓ ${formatDuration(trend.seconds_left * 1000)}` : trend ? ' ↑ growing' : '';

/** Nothing for a component that has no backlog to report. */
export function describeBacklog(report: BacklogReport, trend?: BacklogTrend | null): Wording | undefined {
  switch (report.state) {
    case 'unsupported':
      return undefined;
    case 'unknown':
      return { text: 'Backlog unknown', tone: 'neutral' };
    case 'failed':
      return { text: `Backlog failed: ${report.error}`, tone: 'danger' };
    case 'reported':
      return describe(report, trendWords(trend));
  }
}

export function describeBacklogTotal(
  { backlog, reported, failed, unknown }: BacklogTotal,
  trend?: BacklogTrend | null,
): Wording {
  if (reported === 0 && failed > 0) return { text: `Backlog failed at ${plural(failed, 'source')}`, tone: 'danger' };
  const gaps = [failed > 0 && `${plural(failed, 'source')} failed`, unknown > 0 && `${unknown} unknown`].filter(
    Boolean,
  );
  return describe(backlog, gaps.length > 0 ? ` (${gaps.join(', ')})` : trendWords(trend));
}
