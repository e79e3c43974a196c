import { defineConfig } from 'vitest/config';

/** Installs, and the tests that drive browsers, sandboxes, servers and many outside programs from end to end. */
const SLOW = [
  'install',
  'examples',
  'first-day',
  'broker/{aws,clients,endpoints,http2,model,oauth,other-traffic,postgres,ssh,websocket}',
  'daemon/*',
  'cli/{reference,setup}',
  'hooks/*',
  'vault/copies',
  'integrations/agents',
  'mcp/server',
  'run/{differential,guessing,pieces,process,screens}',
  'scan/history',
  'system/platforms',
  '{login,sandbox,sources,team,web}/*',
].map((name) => `test/${name}.test.mjs`);

export default defineConfig({
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
    expect: { requireAssertions: true, poll: { timeout: 15_000, interval: 25 } },
    projects: [
      { extends: true, test: { name: 'quick', include: ['test/**/*.test.mjs'], exclude: SLOW } },
      { extends: true, test: { name: 'slow', include: SLOW } },
    ],
  },
});
