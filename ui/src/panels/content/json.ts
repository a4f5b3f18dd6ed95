/**
 * Reads JSON as tokens and never as values, so that every digit is shown as it was written and the
 * start of a large document can be shown without its end.
 */

import { checkJson, type JsonFault } from './jsonSyntax';

/** Deeper levels are indented no further, which keeps the output in proportion to the input. */
const DEEPEST_INDENT = 32;

const opens = (token?: string) => token === '{' || token === '[';
const closes = (token?: string) => token === '}' || token === ']';

/** Indents one document or a series of them. Text that is not `whole` may stop anywhere. */
export function indentJson(text: string, whole: boolean): string | JsonFault {
  const checked = checkJson(text, whole);
  if (!Array.isArray(checked)) return checked;
  let depth = 0;
  const newLine = () => `\n${'  '.repeat(Math.max(0, Math.min(depth, DEEPEST_INDENT)))}`;
  const pieces = checked.map((token, index, tokens) => {
    if (opens(token)) {
      depth += 1;
      return closes(tokens[index + 1]) ? token : token + newLine();
    }
    if (closes(token)) {
      depth -= 1;
      return (opens(tokens[index - 1]) ? '' : newLine()) + token + (depth === 0 ? '\n' : '');
    }
    if (depth === 0) return `${token}\n`;
    return token === ',' ? token + newLine() : token === ':' ? ': ' : token;
  });
  return pieces.join('').trimEnd();
}

/** The whole objects of an array or a series, each as the text of its fields. */
export function jsonRecords(text: string, whole: boolean): Map<string, string>[] | undefined {
  const tokens = checkJson(text, whole);
  // Broken JSON has no records, and is not to be read as delimited text either.
  if (!Array.isArray(tokens)) return /^[\s[]*\{\s*"/.test(text) ? [] : undefined;
  if (!opens(tokens[0])) return undefined;
  const records: Map<string, string>[] = [];
  let record = new Map<string, string>();
  let field: string[] = [];
  let depth = tokens[0] === '[' ? -1 : 0;
  for (const token of tokens) {
    if (depth === 1 && (token === ',' || token === '}')) {
      const [name, colon, ...value] = field;
      if (name && colon === ':') record.set(unquote(name), unquote(value.join('')));
      field = [];
      if (token === '}') records.push(record);
    } else if (depth >= 1) {
      field.push(token);
    } else {
      record = new Map();
      field = [];
    }
    depth += opens(token) ? 1 : closes(token) ? -1 : 0;
  }
  return records;
}

function unquote(value: string): string {
  try {
    return value.startsWith('"') ? (JSON.parse(value) as string) : value;
  } catch {
    return value;
  }
}
