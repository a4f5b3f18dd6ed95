import type { ChildProcess } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Desk } from './desk';
import { spawnTethered } from './tethered';
import { until } from './until';
import { BINARY, freePort } from './window';

export const LEAT = join(dirname(BINARY), 'leat');

export interface Served {
  url: string;
  token: string;
  process: ChildProcess;
}

/** `leat serve`, with the data folder `name` on the desk. It ends with the desk. */
export async function serve(desk: Desk, flow: string, name: string, ...options: string[]): Promise<Served> {
  const [address, data] = [`127.0.0.1:${await freePort()}`, desk.path(name)];
  const process = desk.keep(
    spawnTethered([LEAT, 'serve', flow, '--data', data, '--listen', address, ...options], { env: desk.env }),
  );
  await until('the server to answer', async () => (await fetch(`http://${address}/healthz`)).ok);
  return { url: `http://${address}`, token: readFileSync(join(data, 'server/first-token'), 'utf8').trim(), process };
}

/** Gives its address. */
export async function zookeeper(desk: Desk): Promise<string> {
  const port = await freePort();
  const settings = `dataDir=${desk.path('zookeeper')}\nclientPort=${port}\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\npreAllocSize=1024\n`;
  const java =
    'java -Xmx256m -XX:-UsePerfData -cp /usr/share/java/zookeeper.jar org.apache.zookeeper.server.ZooKeeperServerMain';
  desk.keep(spawnTethered([...java.split(' '), desk.write('zoo.cfg', settings)]));
  return `127.0.0.1:${port}`;
}

/** An SSH server that lets in the key `user` on the desk. Gives its port. */
export async function sshd(desk: Desk): Promise<number> {
  const port = await freePort();
  for (const key of ['host', 'user'])
    await desk.execute('ssh-keygen', '-qN', '', '-t', 'ed25519', '-f', desk.path(key));
  if (process.getuid?.() === 0) mkdirSync('/run/sshd', { recursive: true });
  const settings = `ListenAddress 127.0.0.1:${port}\nHostKey ${desk.path('host')}\nAuthorizedKeysFile ${desk.path('user.pub')}
StrictModes no\nPidFile ${desk.path('sshd.pid')}\nUsePAM no\nSubsystem sftp internal-sftp\n`;
  desk.keep(spawnTethered(['/usr/sbin/sshd', '-Df', desk.write('sshd.conf', settings)]));
  await until('sshd to listen', () => existsSync(desk.path('sshd.pid')));
  return port;
}
