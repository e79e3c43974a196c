// What a coding agent pays: for each hook, and for each request to its model.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { firstLine } from './broker.mjs';
import { secrets } from './data.mjs';
import { median, race, report, reportAdded } from './measure.mjs';
import { emptyScript, env, scratch, TVAULT, vault } from './workspace.mjs';

/** Somebody else's source, as an agent would have read it. */
const SOURCE = readFileSync(join(import.meta.dirname, '../../node_modules/@types/node/fs.d.ts'), 'utf8');

export async function codingAgents() {
  const server = await firstLine(['node', join(import.meta.dirname, 'api-server.mjs')], { env });
  const host = `localhost:${server.port}`;
  const trusting = { SSL_CERT_FILE: join(scratch, 'ca.pem') };
  writeFileSync(trusting.SSL_CERT_FILE, server.ca);
  for (const count of [50, 1000]) {
    const values = secrets(count);
    const tvault = vault(`agents-${count}`, values);
    tvault.now(['edit', 'SECRET_0', '--host', host]);
    execFileSync(TVAULT, ['unlock', '--max', '5m'], { env: { ...env, ...trusting, ...tvault().env }, stdio: 'ignore' });
    hooks(tvault, count, values.SECRET_1);
    requests(tvault, count, host, values.SECRET_1);
    tvault.now(['lock']);
  }
  server.child.stdin.end();
}

function hooks(tvault, count, secret) {
  const hook = (event) => ({
    ...tvault.withAgent('hook', 'claude'),
    input: JSON.stringify({ cwd: scratch, ...event }),
  });
  const [empty, before, after] = race(
    [
      emptyScript(),
      hook({ hook_event_name: 'PreToolUse', tool_input: { command: 'npm test -- src/app.test.js' } }),
      hook({ hook_event_name: 'PostToolUse', tool_response: { stdout: `${SOURCE.slice(0, 30_000)} ${secret}` } }),
    ],
    61,
  );
  report(`hook before a tool, ${count} secrets / empty script`, before, empty, 1.7);
  report(`hook on 30 KB of output, ${count} secrets`, after, empty, 1.7);
}

/** The baseline goes through the broker too, since the host has a secret, but is not searched. */
function requests(tvault, count, host, secret) {
  const text = SOURCE.repeat(10);
  const messages = Array.from({ length: 320 }, (_, at) => ({
    role: 'user',
    content: [
      { type: 'tool_result', content: `${at} ${text.slice(at * 3000, at * 3000 + 3000)} ${at === 100 ? secret : ''}` },
    ],
  }));
  const kinds = {
    // As in a conversation, where each request is the last with one more turn.
    'the next turn': (at) => messages.with(-1, `${at} ${text.slice(0, 10_000)}`),
    'all new': (at) => messages.with(0, String(at)),
  };
  for (const [kind, turnAt] of Object.entries(kinds)) {
    const calls = Array.from({ length: 120 }, (_, at) => {
      const body = join(scratch, `request-${at % 6}.json`);
      writeFileSync(body, JSON.stringify({ messages: turnAt(at % 6) }));
      return ['-sSf', '-H', 'Expect:', '--data-binary', `@${body}`, '-w', '~%{time_total} ', `https://${host}/`];
    });
    const curl = ['curl', ...calls.flatMap((call, at) => (at > 0 ? ['--next', ...call] : call))];
    const rounds = Array.from({ length: 3 }, () =>
      [['--model-host', host], []].map((flags) => {
        const { argv, env } = tvault.withAgent('run', ...flags, '--', ...curl);
        const times = execFileSync(argv[0], argv.slice(1), { env, encoding: 'utf8', stdio: 'pipe' }).match(
          /(?<=~)\S+/g,
        );
        return 1000 * median(times.map(Number));
      }),
    );
    const [searched, unsearched] = [0, 1].map((at) => median(rounds.map((round) => round[at])));
    reportAdded(`1 MB to a model, ${kind}, ${count} secrets`, searched, unsearched, 5);
  }
}
