/** A deployment asks what an edit would, about the server's data. */

import { expect, test } from 'vitest';
import type { QueueListing } from '../../ui/src/generated';
import { node } from './fixture';
import { button, field, Key, text, withSandbox } from './harness';
import { serve } from './harness/served';

const FLOW = `leat = 1
processors.make = { type = "GenerateFlowFile", schedule.every = "1 day" }
processors.put = { type = "PutFile", properties.directory = "out" }
connections.old = { from = "make", on = ["success"], to = "put" }
`;

test('a deployment moves the data of a queue that it removes on the server', () =>
  withSandbox(async (sandbox) => {
    const server = await serve(sandbox, sandbox.write('there/test.flow.toml', FLOW), 'data');
    const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' };
    const post = (route: string, request: object) =>
      fetch(`${server.url}/api/v1/${route}`, { method: 'POST', headers, body: JSON.stringify(request) });
    async function queued(id: string) {
      const reply = await post('queue/list', { queue: { kind: 'connection', id } });
      return ((await reply.json()) as QueueListing).total.flowfiles;
    }
    await post('control', { action: 'run-once', nodes: ['make'] });
    await expect.poll(() => queued('old')).toBe(1);

    const next = FLOW.replace('connections.old', 'connections.new');
    const window = await sandbox.open({ flow: sandbox.write('here/test.flow.toml', next) });
    await window.find(node('make'));
    await window.press(Key.CONTROL, 'k');
    await window.find('.chooser input');
    await window.type(`Deploy to a server${Key.ENTER}`);
    await window.click(field('Address'));
    await window.type(server.url);
    await window.fill(field('Token'), server.token);
    await window.click(button('Deploy'));
    await window.choose(field('Connection to move the data to'), 'make → put');
    await window.screenshot('consent-deploy');
    await window.click(button('Move it and go on'));
    await window.find(text('The server has this flow now.'));
    expect([sandbox.read('there/test.flow.toml'), await queued('new')]).toEqual([next, 1]);
  }));
