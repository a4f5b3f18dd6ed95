import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { root: import.meta.dirname, include: ['designer.ts'], testTimeout: 300_000, disableConsoleIntercept: true },
});
