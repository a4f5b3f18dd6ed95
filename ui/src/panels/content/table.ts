import Papa from 'papaparse';
import { jsonRecords } from './json';

export const MOST_ROWS = 200;
export const MOST_COLUMNS = 100;

export interface Grid {
  columns: string[];
  rows: string[][];
  /** Whether the text had rows or columns beyond these. */
  clipped: boolean;
}

/** Reads JSON objects or delimited text. If the text is not `whole`, its last row is left out. */
export function toGrid(text: string, whole: boolean): Grid {
  const records = jsonRecords(text, whole);
  if (records) {
    const first = records.slice(0, MOST_ROWS + 1);
    const columns = [...new Set(first.flatMap((record) => [...record.keys()]))].slice(0, MOST_COLUMNS + 1);
    return clip(
      columns,
      first.map((record) => columns.map((column) => record.get(column) ?? '')),
    );
  }
  const lines = Papa.parse<string[]>(text, { preview: MOST_ROWS + 3, skipEmptyLines: true }).data;
  return clip(lines[0] ?? [], lines.slice(1, whole ? undefined : -1));
}

function clip(columns: string[], rows: string[][]): Grid {
  return {
    columns: columns.slice(0, MOST_COLUMNS),
    rows: rows.slice(0, MOST_ROWS).map((row) => row.slice(0, MOST_COLUMNS)),
    clipped: rows.length > MOST_ROWS || [columns, ...rows].some((row) => row.length > MOST_COLUMNS),
  };
}
