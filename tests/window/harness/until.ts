import { setTimeout as pause } from 'node:timers/promises';

/** Enough for a slow, busy machine. A test that passes never waits it out. */
export const WAIT_MS = Number(process.env.LEAT_WAIT_MS ?? 60_000);

type Nothing = false | null | undefined | '' | 0;

/** Asks again until `probe` gives something. A probe that throws is asked again too. */
export async function until<T>(
  what: string,
  probe: () => T | Nothing | Promise<T | Nothing>,
  deadlineMs = WAIT_MS,
): Promise<T> {
  const end = Date.now() + deadlineMs;
  let cause: unknown;
  do {
    try {
      const found = await probe();
      if (found) return found;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
    await pause(20);
  } while (Date.now() < end);
  throw new Error(`Gave up waiting for ${what}`, { cause });
}
