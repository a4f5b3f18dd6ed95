import { expect, test } from 'vitest';
import { search } from '../../src/controls/search';
import { describeBacklog, describeBacklogTotal } from '../../src/design/backlog';
import { formatBytes, formatRate } from '../../src/design/format';
import type { Backlog } from '../../src/generated';

const NOTHING_KNOWN: Backlog = {
  flowfiles: null,
  bytes: null,
  records: null,
  precision: 'exact',
  last_caught_up: null,
};
const worded = (backlog: Partial<Backlog>) =>
  describeBacklog({ state: 'reported', ...NOTHING_KNOWN, ...backlog })?.text;

test('a source is called caught up only when that is certain', () => {
  expect(worded({ flowfiles: 0, bytes: 0 })).toBe('Caught up');
  expect(worded({ flowfiles: 0, precision: 'at-least' })).toBe('≥ 0 files');
  expect(worded({})).toBe('Backlog unknown');
});

test('a backlog leaves out what is not known, and says how long it will take', () => {
  expect(worded({ bytes: 2048 })).toBe('2 KB');
  const report = { state: 'reported', ...NOTHING_KNOWN, flowfiles: 48_210 } as const;
  expect(describeBacklog(report, { direction: 'falling', seconds_left: 120 })?.text).toBe('48,210 files ↓ 2 min');
});

test('a total names the sources that it lacks', () => {
  const backlog: Backlog = { ...NOTHING_KNOWN, flowfiles: 1, precision: 'at-least' };
  expect(describeBacklogTotal({ backlog, reported: 1, failed: 1, unknown: 0 }).text).toBe('≥ 1 file (1 source failed)');
});

test('figures never round up to four digits', () => {
  expect([0, 0.25, 310, 999.7, 1540].map(formatRate)).toEqual(['0/s', '0.25/s', '310/s', '1k/s', '1.5k/s']);
  expect([0, 999, 1023, 3.1 * 2 ** 30].map(formatBytes)).toEqual(['0 B', '999 B', '1 KB', '3.1 GB']);
});

test('search takes words in any order, and puts names before descriptions', () => {
  const entries = [
    { title: 'GetFile', detail: 'Takes files to put elsewhere' },
    { title: 'PutFile' },
    { title: 'Note' },
  ];
  expect(search(entries, 'file put').map(({ title }) => title)).toEqual(['PutFile', 'GetFile']);
});
