// `run --template`.
import { existsSync } from 'node:fs';
import { parse as parseToml } from '@decimalturn/toml-patch';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { fillTemplate } from '../../src/formats/template.ts';
import { homeWith, KEY } from '../support/tvault.mjs';

const K = '{{vault:K}}';
const FORMATS = [
  ['a.json', JSON.parse, `{"bare": ${K}, "double": "${K}", "inner": "<\\"${K}>"}`],
  ['a.yaml', parseYaml, `# ${K}\nbare: ${K} # Note.\ndouble: "${K}"\ninner: '<"${K}>'\n`],
  ['a.yml.tpl', parseYaml, `bare: |-\n  ${K}\ninner: <"${K}>\n? double\n: ${K}`],
  ['a.toml', parseToml, `bare = ${K} # It's "${K}".\ndouble = """${K}"""\ninner = '<"${K}>'\n`],
];
const awkward = fc.constantFrom(...'"\'\\\n\r\t #;:={}[],&*!|>%$é😀\x7f\x85\u2028x', K, 'null');
const VALUES = await fc.sample(fc.string({ unit: awkward, minLength: 1 }), { seed: 5, numRuns: 300 });

test.for(FORMATS)('any value stays one value in %s', async ([path, parse, text]) => {
  for (const value of VALUES)
    expect({ ...parse(await fillTemplate(path, text, () => value)) }).toEqual({
      bare: value,
      double: value,
      inner: `<"${value}>`,
    });
});

test('a number is one only where it is bare, and reads back as it was', async () => {
  const filled = (value) => fillTemplate('a.yaml', `[${K}, "${K}"]`, () => value).then(parseYaml);
  expect([await filled('5432'), await filled('007')]).toEqual([
    [5432, '5432'],
    ['007', '007'],
  ]);
});

test('git reads an INI value back, and a simple one has no quotes', async () => {
  const value = ' Zq8v"N3;kL\\x7 #Rt\n[core]\nWm9 ';
  const home = await homeWith({ K: value, KEY });
  home.write('a.ini', `[a]\nbare = ${K} ; Note.\r\ninner = "<${K}>"\nsimple={{vault:KEY}}\n`);
  const script = 'git config -f "$C" -z -l > read; grep -c "^simple=dummy" "$C"';
  expect(await home.ok(['run', '--template', 'C=a.ini', '-c', script])).toBe('1\n');
  expect(home.read('read')).toBe(`a.bare\n${value}\0a.inner\n<${value}>\0a.simple\n${KEY}\0`);
});

test('the copy is private, hidden in output and gone afterwards, and has a handle for a brokered value', async () => {
  const home = await homeWith({ KEY, API: { value: `${KEY}-api`, hosts: ['api.test'] } });
  home.write('app.json.tpl', '["{{vault:KEY}}", "{{vault:API}}"]');
  const script = 'echo "$C"; ls -l "$C" | cut -c1-10; cat "$C"';
  const [path, mode, text] = (await home.ok(['run', '--template', 'C=app.json.tpl', '-c', script])).split('\n');
  expect([path.endsWith('/app.json'), existsSync(path), mode]).toEqual([true, false, '-rw-------']);
  expect(JSON.parse(text)).toEqual(['«vault:KEY»', expect.stringContaining('sec_handle_')]);
});

test.for([
  ['C', '{{vault:MISSING}}', 'not_found'],
  ['C', '\n{{vault:KEY}', 'invalid_input'],
  ['C', 'a: [{{vault:KEY}}', 'invalid_input'],
  ['KEY', '', 'usage'],
])('%s=%j starts nothing', async ([variable, text, code]) => {
  const home = await homeWith();
  home.write('a.yaml', text);
  expect(await home.error(`run --template ${variable}=a.yaml touch ran`)).toMatchObject({ code });
  expect(existsSync(`${home.dir}/ran`)).toBe(false);
});

test('INI is filled after a colon, in a heading and on a further line, or refused', async () => {
  const text = `[url "https://${K}@h/"]\npassword: ${K}\nurls =\n  https://u:${K}@h/simple\n; ${K}\n`;
  expect(await fillTemplate('.pypirc.sample', text, () => 'abc')).toBe(
    text.replaceAll(K, 'abc').replace('; abc', `; ${K}`),
  );
  expect(await fillTemplate('my.cnf', `password: ${K}`, () => 'a#b')).toBe('password: "a#b"');
  await expect(fillTemplate('my.cnf', text, () => 'a#b')).rejects.toThrow('cannot hold');
  await expect(fillTemplate('my.cnf', `a=${K}`, () => 'a\rb')).rejects.toThrow('cannot hold');
});
