import type { KeyboardEvent, ReactNode } from 'react';

export interface Column<Row> {
  title: string;
  /** A CSS width. Columns without one share what is left. */
  width?: string;
  className?: string;
  cell: (row: Row) => ReactNode;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
  selected?: string | undefined;
  /** On a click, Space or an arrow key. */
  onSelect?: (row: Row) => void;
  /** On Enter or a double click; on a single one if rows are not selected. */
  onOpen: (row: Row) => void;
  /** Leaves the headings to screen readers, where the columns explain themselves. */
  quietHead?: boolean;
}

/** One stop for Tab, within which the arrow keys move from row to row. */
export function DataTable<Row>({ label, columns, rows, keyOf, selected, onSelect, onOpen, quietHead }: Props<Row>) {
  const tabStop = Math.max(0, rows.map(keyOf).indexOf(selected ?? ''));

  function onKeyDown(event: KeyboardEvent<HTMLTableRowElement>, index: number) {
    const moves = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: rows.length - 1, ' ': index, Enter: index };
    if (event.target !== event.currentTarget || !(event.key in moves)) return;
    event.preventDefault();
    event.stopPropagation();
    const to = moves[event.key as keyof typeof moves];
    const row = rows[to];
    if (row === undefined) return;
    event.currentTarget.parentElement?.querySelectorAll('tr')[to]?.focus();
    (event.key === 'Enter' ? onOpen : onSelect)?.(row);
  }

  return (
    <div className="scroll">
      <table className="data-table" role="grid" aria-label={label}>
        <thead data-quiet={quietHead}>
          <tr>
            {columns.map(({ title, width, className }) => (
              <th key={title} scope="col" className={className} style={{ width }}>
                <span className={quietHead ? 'screen-reader-only' : undefined}>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={keyOf(row)}
              tabIndex={index === tabStop ? 0 : -1}
              aria-selected={keyOf(row) === selected}
              onClick={() => (onSelect ?? onOpen)(row)}
              onDoubleClick={() => onOpen(row)}
              onKeyDown={(event) => onKeyDown(event, index)}
            >
              {columns.map(({ title, className, cell }) => (
                <td key={title} className={className}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
