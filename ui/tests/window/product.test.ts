/** What makes it a desktop app: the gallery, the log, and one window for a flow. */

import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { node } from './board';
import { Key, withDesk } from './harness';
import { BINARY } from './harness/window';

test('an example runs from the gallery, opening it again leads to its window, and Help opens the log', () =>
  withDesk(async (desk) => {
    chmodSync(desk.write('bin/xdg-open', `#!/bin/sh\ncp "$1" ${desk.path('opened')}\n`), 0o755);
    const window = await desk.open({ env: { PATH: `${desk.path('bin')}:${desk.env.PATH ?? ''}` } });
    await window.find('[data-example]');
    await window.screenshot('gallery');
    await window.click('[data-example=hold-and-release]');
    await window.find(node('hold'));
    await window.press(Key.F5);
    await expect.poll(() => desk.read('home/leat/flows/hold-and-release/out/monday-2.csv')).toContain('spelt');

    await desk.execute(BINARY, desk.path('home/leat/flows/hold-and-release/hold-and-release.flow.toml'));
    await window.press(Key.CONTROL, 'k');
    await window.find('.chooser input');
    await window.type(`Open the log${Key.ENTER}`);
    await expect.poll(() => desk.read('opened')).toContain('its window comes forward');
  }));
