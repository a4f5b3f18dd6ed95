import { spawn, type SpawnOptionsWithoutStdio } from 'node:child_process';

/**
 * Starts a program in a process group of its own, which ends when its standard input is closed. So
 * neither it nor what it starts outlives the tests, even if those are killed.
 */
export function spawnGroup(command: string[], options: SpawnOptionsWithoutStdio = {}) {
  return spawn('sh', ['-c', '"$@" & read -r _; kill 0', 'sh', ...command], { ...options, detached: true });
}
