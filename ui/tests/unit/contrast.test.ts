import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';

const css = readFileSync(new URL('../../src/design/tokens.css', import.meta.url), 'utf8');

function coloursOf(selector: string) {
  const block = css.split(`${selector} {`)[1]?.split('}')[0] ?? '';
  return new Map([...block.matchAll(/--([\w-]+): (#[\da-f]{6});/g)].map(([, name, hex]) => [name, hex]));
}

/** Relative luminance, as WCAG 2 defines it. */
function luminance(hex: string) {
  const linear = (offset: number) => {
    const value = parseInt(hex.slice(offset, offset + 2), 16) / 255;
    return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
  };
  return 0.2126 * linear(1) + 0.7152 * linear(3) + 0.0722 * linear(5);
}

function contrast(a = '', b = '') {
  const first = luminance(a) + 0.05;
  const second = luminance(b) + 0.05;
  return Math.max(first, second) / Math.min(first, second);
}

const TONES = ['accent', 'info', 'ok', 'warning', 'danger', 'source', 'transform', 'route', 'sink'];
const GROUNDS = ['surface', 'surface-muted', 'canvas', 'accent-soft'];
const pairs = (inks: string[], grounds: string[]) => inks.flatMap((ink) => grounds.map((ground) => [ink, ground]));

const TEXT = [
  ...pairs(['text', 'text-muted', 'brand', ...TONES], GROUNDS),
  ...pairs(['text', 'text-muted'], ['note', ...TONES.map((tone) => `${tone}-soft`)]),
  ...TONES.map((tone) => [tone, `${tone}-soft`]),
  ['on-primary', 'primary'],
];
const LINES = pairs(['line', 'warning-line', 'accent'], ['surface', 'canvas']);

const light = coloursOf(':root');
const dark = coloursOf(":root[data-theme='dark']");

test('the contrast formula gives the known values', () => {
  expect(contrast('#000000', '#ffffff')).toBeCloseTo(21);
  expect(contrast('#767676', '#ffffff')).toBeCloseTo(4.54);
});

test('both themes define the same colours', () => {
  expect([...dark.keys()]).toEqual([...light.keys()]);
});

describe.each([
  ['light', light],
  ['dark', dark],
])('the %s theme', (_, colours) => {
  const below = (least: number, used: string[][]) =>
    used.filter(([ink, ground]) => !(contrast(colours.get(ink), colours.get(ground)) >= least));

  test('sets all text at 4.5 to 1 or more', () => {
    expect(below(4.5, TEXT)).toEqual([]);
  });

  test('draws wires, sockets and focus rings at 3 to 1 or more', () => {
    expect(below(3, LINES)).toEqual([]);
  });
});
