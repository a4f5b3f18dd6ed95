import { expect, test } from 'vitest';
import { expectedAt, placeholders } from '../../src/forms/editor/placeholders';

const found = (text: string) => placeholders(text).map(({ from, to }) => text.slice(from, to));

test('a placeholder ends at its own brace, past nested and quoted ones', () => {
  expect(found("in/${a:replace('}', ${b})}/#{c}.txt")).toEqual(["${a:replace('}', ${b})}", '#{c}']);
});

test('a doubled sign escapes a placeholder', () => {
  expect(found('$${a} ##{b} $$${c}')).toEqual(['${c}']);
});

test.each([
  ['#{in', { kind: 'parameter', typed: 'in' }],
  ['x ${file.si', { kind: 'subject', typed: 'file.si' }],
  ['${filename:toU', { kind: 'function', typed: 'toU' }],
  ["${a:append('x'):", { kind: 'function', typed: '' }],
  ['${a:equals(#{', { kind: 'parameter', typed: '' }],
  ["${now():format('HH:", undefined],
  ['${a} http:', undefined],
])('completion after %s', (before, expected) => {
  expect(expectedAt(before)).toEqual(expected);
});
