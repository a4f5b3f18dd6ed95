/** What makes it a desktop app: the gallery, the log, and one window for a flow. */

import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { node } from './fixture';
import { Key, withSandbox } from './harness';
import { BINARY } from './harness/window';

test('an example runs from the gallery, opening it again leads to its window, and Help opens the log', () =>
  withSandbox(async (sandbox) => {
    chmodSync(sandbox.write('bin/xdg-open', `#!/bin/sh\ncp "$1" ${sandbox.path('opened')}\n`), 0o755);
    const window = await sandbox.open({ env: { PATH: `${sandbox.path('bin')}:${sandbox.env.PATH ?? ''}` } });
    await window.find('[data-example]');
    await window.screenshot('gallery');
    await window.click('[data-example=hold-and-release]');
    await window.find(node('hold'));
    await window.press(Key.F5);
    await expect.poll(() => sandbox.read('home/leat/flows/hold-and-release/out/monday-2.csv')).toContain('spelt');

    await sandbox.execute(BINARY, sandbox.path('home/leat/flows/hold-and-release/hold-and-release.flow.toml'));
    await window.press(Key.CONTROL, 'k');
    await window.find('.chooser input');
    await window.type(`Open the log${Key.ENTER}`);
    await expect.poll(() => sandbox.read('opened')).toContain('its window comes forward');
  }));
