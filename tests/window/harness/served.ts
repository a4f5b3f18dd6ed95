import type { ChildProcess } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Sandbox } from './sandbox';
import { spawnGroup } from './processGroup';
import { until } from './until';
import { BINARY, freePort } from './window';

export const LEAT = join(dirname(BINARY), 'leat');

export interface Served {
  url: string;
  token: string;
  process: ChildProcess;
}

/** `leat serve`, with the data folder `name` in the sandbox. It ends with the sandbox. */
export async function serve(sandbox: Sandbox, flow: string, name: string, ...options: string[]): Promise<Served> {
  const address = `127.0.0.1:${await freePort()}`;
  const data = sandbox.path(name);
  const process = sandbox.keep(
    spawnGroup([LEAT, 'serve', flow, '--data', data, '--listen', address, ...options], { env: sandbox.env }),
  );
  await until('the server to answer', async () => (await fetch(`http://${address}/healthz`)).ok);
  return { url: `http://${address}`, token: readFileSync(join(data, 'server/first-token'), 'utf8').trim(), process };
}

/** Gives its address. */
export async function zookeeper(sandbox: Sandbox): Promise<string> {
  const port = await freePort();
  const settings = `dataDir=${sandbox.path('zookeeper')}\nclientPort=${port}\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\npreAllocSize=1024\n`;
  const java =
    'java -Xmx256m -XX:-UsePerfData -cp /usr/share/java/zookeeper.jar org.apache.zookeeper.server.ZooKeeperServerMain';
  sandbox.keep(spawnGroup([...java.split(' '), sandbox.write('zoo.cfg', settings)]));
  return `127.0.0.1:${port}`;
}

/** An SSH server that lets in the key `user` in the sandbox. Gives its port. */
export async function sshd(sandbox: Sandbox): Promise<number> {
  const port = await freePort();
  for (const key of ['host', 'user'])
    await sandbox.execute('ssh-keygen', '-qN', '', '-t', 'ed25519', '-f', sandbox.path(key));
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });
  const settings = `ListenAddress 127.0.0.1:${port}\nHostKey ${sandbox.path('host')}\nAuthorizedKeysFile ${sandbox.path('user.pub')}
StrictModes no\nPidFile ${sandbox.path('sshd.pid')}\nUsePAM no\nSubsystem sftp internal-sftp\n`;
  sandbox.keep(spawnGroup(['/usr/sbin/sshd', '-Df', sandbox.write('sshd.conf', settings)]));
  await until('sshd to listen', () => existsSync(sandbox.path('sshd.pid')));
  return port;
}
