import { join } from 'node:path';
import type { ViteUserConfig } from 'vitest/config';
import { WAIT_MS } from './harness/until.ts';

/** The packages are those of `ui`, from where `npm run test:window` starts these tests. */
const PACKAGES = join(import.meta.dirname, '../../ui/node_modules');

export default {
  cacheDir: join(PACKAGES, '.vite'),
  resolve: { alias: { 'selenium-webdriver': join(PACKAGES, 'selenium-webdriver') } },
  test: {
    root: import.meta.dirname,
    include: ['*.test.ts'],
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: WAIT_MS, interval: 100 } },
  },
} satisfies ViteUserConfig;
