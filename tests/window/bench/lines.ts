/** A flow that keeps the engine busy with one FlowFile a line, timed from outside so that any host can run it. */

import { readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Sandbox } from '../harness';

const LINES_A_BUNDLE = 5000;
const GIVE_UP_MILLIS = 60_000;

const STEPS = [
  ['list', 'success', 'type = "ListFile"\nproperties.input_directory = "in"'],
  ['fetch', 'success', 'type = "FetchFile"'],
  ['split', 'splits', 'type = "SplitText"\nproperties.line_split_count = 1'],
  [
    'level',
    'matched',
    'type = "EvaluateJsonPath"\nproperties.destination = "flowfile-attribute"\ndynamic.level = "$.level"\nterminate = ["unmatched"]',
  ],
  [
    'route',
    'kept',
    `type = "RouteOnAttribute"\ndynamic.kept = "\${level:equals('DEBUG'):not()}"\nterminate = ["unmatched"]`,
  ],
  [
    'tag',
    'success',
    `type = "ReplaceText"\nproperties = { search_value = '\\}$', replacement_value = ',"env":"prod"}' }`,
  ],
  [
    'merge',
    'merged',
    `type = "MergeContent"\nproperties = { minimum_number_of_entries = ${LINES_A_BUNDLE}, maximum_number_of_entries = ${LINES_A_BUNDLE}, delimiter_strategy = "text", demarcator = "\\n" }`,
  ],
  ['rename', 'success', 'type = "UpdateAttribute"\ndynamic.filename = "${uuid}.jsonl"'],
  ['put', '', 'type = "PutFile"\nproperties.directory = "out"'],
] as const;

const FLOW = STEPS.map(([id, relationship, settings], index) => {
  const wire = `[connections.${id}]\nfrom = "${id}"\non = ["${relationship}"]\nto = "${STEPS[index + 1]?.[0]}"`;
  return `[processors.${id}]\n${settings}\n${relationship && wire}`;
}).join('\n');

/** Every other line is a DEBUG line, which the flow drops. */
const line = (_: unknown, number: number) =>
  `{"time":${1_700_000_000 + number},"level":"${number % 2 ? 'DEBUG' : 'INFO'}","host":"web-${number % 40}","message":"GET /orders/${number} took ${number % 900} ms"}\n`;

export class LinesJob {
  readonly flow: string;
  private fed = 0;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly folder: string,
  ) {
    for (const name of ['in', 'out']) sandbox.makeFolder(`${folder}/${name}`);
    this.flow = sandbox.write(`${folder}/lines.flow.toml`, `leat = 1\n${FLOW}`);
  }

  /** From when the file appears in the input folder until the last bundle is in the output folder. */
  async linesPerSecond(bundles: number): Promise<number> {
    const { sandbox, folder } = this;
    const count = 2 * bundles * LINES_A_BUNDLE;
    const staged = sandbox.write(`${folder}/staged`, Array.from({ length: count }, line).join(''));
    const written = () =>
      readdirSync(sandbox.path(folder, 'out'))
        .filter((name) => !name.startsWith('.'))
        .map((name) => sandbox.path(folder, 'out', name));

    const start = performance.now();
    renameSync(staged, sandbox.path(folder, 'in', `${++this.fed}.jsonl`));
    while (written().length < bundles && performance.now() - start < GIVE_UP_MILLIS) await pause(20);
    const seconds = (performance.now() - start) / 1000;

    const tagged = written().map((path) => readFileSync(path, 'utf8').split('"env":"prod"').length - 1);
    expect(tagged).toEqual(Array<number>(bundles).fill(LINES_A_BUNDLE));
    for (const path of written()) rmSync(path);
    return count / seconds;
  }
}
