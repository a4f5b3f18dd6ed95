import { defineConfig } from 'vitest/config';
import { WAIT_MS } from './harness/until.ts';

export default defineConfig({
  test: {
    root: import.meta.dirname,
    include: ['*.test.ts'],
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: WAIT_MS, interval: 100 } },
  },
});
