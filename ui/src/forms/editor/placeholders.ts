/** Finds `${…}` and `#{…}` in a text, for colour and completion. The engine is what judges them. */

export interface Placeholder {
  kind: 'expression' | 'parameter';
  from: number;
  to: number;
  closed: boolean;
}

/** The outermost ones. A doubled `$` or `#` escapes the brace after it. */
export function placeholders(text: string): Placeholder[] {
  const found: Placeholder[] = [];
  const opening = /(\$+|#+)\{/g;
  for (let match; (match = opening.exec(text));) {
    const signs = match[1] ?? '';
    if (signs.length % 2 === 0) continue;
    const end = closingBrace(text, opening.lastIndex);
    const kind = signs.startsWith('$') ? 'expression' : 'parameter';
    found.push({ kind, from: opening.lastIndex - 2, to: end ?? text.length, closed: end !== undefined });
    opening.lastIndex = end ?? text.length;
  }
  return found;
}

function closingBrace(text: string, from: number): number | undefined {
  const piece = /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{}]/g;
  piece.lastIndex = from;
  for (let depth = 1, match; (match = piece.exec(text));) {
    depth += match[0] === '{' ? 1 : match[0] === '}' ? -1 : 0;
    if (depth === 0) return piece.lastIndex;
  }
  return undefined;
}

/** What may be typed at the end of `before`, and how much of it is typed already. */
export function expectedAt(before: string): { kind: 'parameter' | 'subject' | 'function'; typed: string } | undefined {
  const last = placeholders(before).at(-1);
  if (!last || last.closed) return undefined;
  const [, lead, typed = ''] = /(#\{|\$\{|:)\s*([\w.-]*)$/.exec(before.slice(last.from)) ?? [];
  if (lead === '#{') return { kind: 'parameter', typed };
  if (!lead || last.kind === 'parameter') return undefined;
  const inQuotes = /['"]/.test(before.slice(last.from).replace(/'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/g, ''));
  if (lead === ':') return inQuotes ? undefined : { kind: 'function', typed };
  return { kind: 'subject', typed };
}
