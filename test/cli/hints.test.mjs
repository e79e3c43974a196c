import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { locate, parse } from '../../src/cli/parse.ts';
import { COMMANDS } from '../../src/cli/table/index.ts';
import { GLOBAL_OPTIONS } from '../../src/cli/table/shared.ts';
import { Home, homeWith, KEY, ROOT } from '../support/tvault.mjs';

function parsed(argv) {
  const located = locate(argv);
  return { spec: located.spec, invocation: parse(located.spec, located) };
}

/** Every command that the source offers as a hint, with a sample in the place of each of its variables. */
function hintsInSource() {
  const files = readdirSync(join(ROOT, 'src'), { recursive: true }).filter(
    (name) => name.endsWith('.ts') && !/^cli\/(table|manual)|hook/.test(name),
  );
  const words = new Set(COMMANDS.map(({ name }) => name.split(' ')[0]));
  const hints = files.flatMap((name) => {
    const code = readFileSync(join(ROOT, 'src', name), 'utf8')
      .replace(/^\s*(?:\/\/|\/?\*).*$/gm, '')
      .replace(/tvault`([^`]*)`/g, "'tvault $1'")
      .replace(/\$\{invocation\.has[^}]*\}` : ''\}/, '')
      .replace(/\$\{spec \?[^}]*\}` : ''\}/, '')
      .replace(/(?<=tvault setup )\$\{name\}.*`/g, 'claude`')
      .replace(/\$\{[^{}]*\}/g, '1');
    return [...code.matchAll(/(?:['`]|: |\| )(tvault (\w+)[^'"`\\|\n]*)(['"`\\])/g)]
      .filter(([, , word]) => words.has(word))
      .map(([, hint]) => hint.trim().replace(/-c$/, '-c TEXT'));
  });
  // These only name a command.
  return [...new Set(hints)].filter((hint) => !['tvault set', 'tvault use', 'tvault handle revoke'].includes(hint));
}

test.for([[['--project', 'guests']], [['--scope', "slack:it's C1", '--profile', 'guests']]])(
  'every hint in the source, pasted into a shell, keeps the vault and %j',
  async ([place]) => {
    const call = parsed(['list', '--vault', '/some where', ...place]).invocation;
    const hints = hintsInSource();
    expect(hints.length).toBeGreaterThan(50);
    const script = `tvault() { printf '%s\\1' "$@"; echo; }\n${hints.map((hint) => call.pasteable(hint)).join('\n')}`;
    const pasted = (await new Home().bash(script)).stdout.trimEnd().split('\n');
    for (const [index, hint] of hints.entries()) {
      let result;
      expect(() => (result = parsed(pasted[index].split('\x01').slice(0, -1))), hint).not.toThrow();
      const { spec, invocation } = result;
      if (spec.actsOn !== 'nothing' && !hint.includes('--vault')) expect(invocation.folder, hint).toBe('/some where');
      if (!spec.actsOn && !hint.includes('--project')) expect(invocation.project, hint).toBe(call.project);
    }
  },
);

test.for([
  ['-p guests', {}],
  ['--scope slack:C1', {}],
  ['', { TVAULT_PROJECT: 'guests' }],
])('hints that change something act where the call did (%s %j), and on no namesake', async ([flags, env]) => {
  const home = await homeWith({ K: KEY });
  const decoy = home.read('.tvault/vault.tvault');
  await home.bash(`cp -R .tvault 'other vault'; tvault projects create guests --vault 'other vault'`);
  const call = (command) => home.bash(`tvault ${command} --vault 'other vault' ${flags}`, { env });
  async function paste(command) {
    const { stderr } = await call(command);
    const [, hint] = /next: (?:[^:\n]*: )?(tvault .*)/.exec(stderr) ?? /`(tvault .*)`/.exec(stderr);
    expect(await home.bash(hint, { input: `${KEY}-piped` }), hint).toMatchObject({ status: 0 });
  }
  await paste('set K');
  await paste(`set K ${KEY}-2`);
  await paste('delete K');
  await paste('get K');
  await paste('delete K -y');
  expect((await call('get K')).stdout).toBe(`${KEY}-piped`);
  await paste('get K --version 9');
  await call(`file add '${home.write('a file', 'text')}'`);
  await paste(`file remove 'a file'`);
  await paste(`file get 'a file'`);
  await paste('delete K --purge');
  expect((await call('list --names-only')).stdout).toBe('');
  expect([home.read('.tvault/vault.tvault'), await home.ok(['get', 'K', '--vault', 'other vault'])]).toEqual([
    decoy,
    KEY,
  ]);
});

test('a hint for an inherited secret repeats the call in the project that holds it', async () => {
  const home = await homeWith();
  await home.ok('projects create heir --extends default');
  expect((await home.error('edit KEY --use-only -p heir')).hint).toBe('tvault edit KEY --use-only --project default');
});

test('invariant 1: a hint repeats neither a value nor a command', async () => {
  const home = await homeWith();
  await home.ok('projects create other');
  expect((await home.error('run -p other --only KEY -- curl -u CANARY')).hint).toBe(
    'tvault run --only KEY --project default -- COMMAND',
  );
});

test('every option that takes one value refuses a second, also before the command', () => {
  for (const spec of COMMANDS) {
    for (const { name, value, repeatable, choices = ['1'] } of [...(spec.options ?? []), ...GLOBAL_OPTIONS]) {
      const given = [`--${name}`, choices[0]];
      if (value && !repeatable)
        expect(() => parsed([...spec.name.split(' '), ...given, ...given])).toThrow(`--${name} is given twice`);
    }
  }
  expect(() => parsed(['-p', 'a', 'run', '-p', 'b', 'true'])).toThrow('twice');
});
