/** The designer's figures, in the real window on the real engine. Each fails if it misses its target. */

import { setTimeout as pause } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Key, until, withDesk, type Desk, type LeatWindow } from '../window/harness';
import { gridFlow, PROBE } from './flows';
import { ageMillis, badgeMillis, cpuMillis, drawn, median, openMillis, pan, post } from './measures';

const report = (what: string, figure: string) => console.log(`${what.padEnd(46)} ${figure}`);

async function several<T>(count: number, measure: (round: number) => Promise<T>) {
  const results: T[] = [];
  for (let round = 0; round < count; round++) results.push(await measure(round));
  return results;
}

async function openRunning(desk: Desk, count: number, kind: 'busy' | 'idle', more?: string) {
  desk.makeFolder('empty');
  const window = await desk.open({ flow: desk.write('grid.flow.toml', gridFlow(count, kind, more)) });
  await drawn(window);
  await post(window, 'control', { action: 'start', nodes: Array.from({ length: count }, (_, index) => `p${index}`) });
  const running = `${count.toLocaleString('en')} running`;
  await until(running, async () => (await window.text('.shell-status')).includes(running));
  await pause(3000);
  return window;
}

async function framesPerSecond(window: LeatWindow, what: string, radius: number) {
  const runs = await several(3, () => pan(window, radius, 4));
  const frames = median(runs.map((run) => run.framesPerSecond));
  const redraws = median(runs.map((run) => run.badgeRedrawsPerSecond));
  report(what, `${frames.toFixed(0)} frames/s, with badges redrawn ${redraws.toFixed(1)} times/s`);
  expect(redraws).toBeGreaterThan(1);
  return frames;
}

test('panning 2,000 live nodes at 100%', () =>
  withDesk(async (desk) => {
    const window = await openRunning(desk, 2000, 'busy');
    await window.click('[data-command="view.actual-size"]');
    expect(await framesPerSecond(window, 'Panning 2,000 nodes at 100%', 500)).toBeGreaterThanOrEqual(50);
  }));

test('panning 500 live nodes, all in view', () =>
  withDesk(async (desk) => {
    const window = await openRunning(desk, 500, 'busy');
    await several(2, () => window.click('[data-command="view.zoom-out"]'));
    expect(await framesPerSecond(window, 'Panning 500 nodes, all in view', 60)).toBeGreaterThanOrEqual(30);
  }));

test('opening 2,000 nodes against 20', () =>
  withDesk(async (desk) => {
    const flows = [20, 2000].map((count) => desk.write(`grid-${count}.flow.toml`, gridFlow(count, 'busy')));
    async function compare(what: string, measure: (flow: string) => Promise<number>) {
      const times = await several(10, (round) => measure(flows[round % 2] ?? ''));
      const [small = NaN, large = NaN] = [0, 1].map((which) => median(times.filter((_, round) => round % 2 === which)));
      report(what, `${large.toFixed(0)} ms against ${small.toFixed(0)} ms: ${(large / small).toFixed(1)} times`);
      return large / small;
    }

    const launching = await compare('Starting the app on 2,000 nodes and on 20', async (flow) => {
      const window = await desk.open({ flow });
      await drawn(window);
      const age = ageMillis(window.pid);
      await window.kill('SIGTERM');
      return age;
    });
    const window = await desk.open();
    await compare('Opening them in a window that is up already', (flow) => openMillis(window, flow));
    expect(launching).toBeLessThanOrEqual(2);
  }));

test('the age of a badge among 2,000 live nodes', () =>
  withDesk(async (desk) => {
    const window = await openRunning(desk, 2000, 'busy', PROBE);
    await window.press(Key.CONTROL, 'f');
    await window.type(`probe${Key.ENTER}`);
    await window.find('[data-wire=probed]');
    // The pauses spread the requests over the quarter of a second between two pushes.
    const ages = await several(25, (round) => pause(round * 10).then(() => badgeMillis(window)));
    report(
      'Age of a badge among 2,000 nodes',
      `median ${median(ages).toFixed(0)} ms, at most ${Math.max(...ages).toFixed(0)} ms`,
    );
    expect(Math.max(...ages)).toBeLessThan(500);
  }));

test('the processor time of an idle window', () =>
  withDesk(async (desk) => {
    const window = await openRunning(desk, 500, 'idle');
    await window.click('[data-command="view.actual-size"]');
    await pause(5000);
    const [before, millis] = [cpuMillis(window.pid), 20_000];
    await pause(millis);
    const percent = ((cpuMillis(window.pid) - before) / millis) * 100;
    report('500 running nodes with no data, all processes', `${percent.toFixed(2)}% of a core`);
    expect(percent).toBeLessThan(1);
  }));
