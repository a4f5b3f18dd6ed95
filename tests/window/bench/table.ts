import { expect } from 'vitest';

const rows = [['Figure', 'Measured', 'Target', 'Met']];

/** A figure that misses its target fails the run, after the others have been measured. */
export function report(what: string, measured: string, target = '', isMet = true) {
  rows.push([what, measured, target, target && (isMet ? 'yes' : 'NO')]);
  expect.soft(isMet, `${what}: ${measured}, and the target is ${target}`).toBe(true);
}

export function printTable() {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const lines = rows
    .toSpliced(
      1,
      0,
      widths.map((width) => '-'.repeat(width)),
    )
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`);
  console.log(`\n${lines.join('\n')}\n`);
}
