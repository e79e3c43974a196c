import { expect, test } from 'vitest';
import { homeWith, KEY } from '../support/tvault.mjs';

test.for([
  [`KEY=${KEY}\nONLY_HERE=CANARY-value\nDEBUG=true\nEMPTY=`, 'ONLY_HERE, DEBUG.'],
  ['KEY=CANARY-newer-value', 'KEY.'],
  [`KEY=${KEY}\n# PORT=1\n# OLD_KEY=CANARY-x7Qk29fLp0`, 'OLD_KEY.'],
  [`KEY=CANARY-earlier\nKEY=${KEY}`, 'KEY.'],
  [`KEY=${KEY} # was CANARYx7Qk29fLp0`, 'comment on line 1.'],
  ['some CANARY notes', 'line 1.'],
])('invariant 12: export does not replace %j, unless forced', async ([text, named]) => {
  const home = await homeWith({ KEY, ON: 'true' });
  home.write('.env', text);
  const error = await home.error('export -o .env');
  expect(error).toMatchObject({ code: 'exists', message: expect.stringContaining(named) });
  expect([JSON.stringify(error).includes('CANARY'), home.read('.env')]).toEqual([false, text]);
  await home.ok('export -o .env --force');
  expect(home.read('.env')).toBe(`KEY=${KEY}\nON=true\n`);
});

test.for(['dotenv', 'shell', 'fish', 'json', 'yaml', 'k8s-secret'])(
  'it replaces an earlier export as %s',
  async (format) => {
    const home = await homeWith({ KEY, GONE: "it's\ntwo lines" });
    await home.ok(`export -f ${format} -o out`);
    await home.bash(`tvault generate KEY; tvault delete GONE -y`);
    expect(await home.json(`export -f ${format} -o out`)).toMatchObject({ names: ['KEY'] });
  },
);

test('invariant 12: file get and seal do not replace what only that file holds', async () => {
  const home = await homeWith();
  await home.bash('echo one > f; tvault file add f; echo two > f');
  const recipient = (await home.ok('identity new')).trim();
  for (const command of ['file get f -o f', `seal -r ${recipient} -o f`])
    expect(await home.error(command)).toMatchObject({ code: 'exists' });
  await home.ok('file add f');
  await home.ok('file get f --version 1 -o f');
  expect(home.read('f')).toBe('one\n');
});
