// Env files, JSON files, sealed files and the URIs of references.
import { parse } from 'dotenv';
import fc from 'fast-check';
import assert from 'node:assert/strict';
import { load } from '../workspace.mjs';
import { joined, MISPLACED, soup, unlessRefused, withOneNodeChanged } from './inputs.mjs';

const VALUE_TOKENS = [...`'"\`\\#= \tx$é`, '\n', '\r\n', '\\n', '\\"', 'B=', ' #', MISPLACED];
const line = joined(['A=', 'B=', 'export A=', 'C = ', 'a.b: ', '# ', ''], soup(VALUE_TOKENS, 5), ['\n']);
const envFile = fc.array(line, { minLength: 1, maxLength: 3 }).map((lines) => lines.join(''));

const SEALED = {
  format: 'tvault-sealed',
  version: 1,
  secrets: [
    { name: 'KEY', value: MISPLACED, exposure: 'secret', description: 'text' },
    { name: 'API', value: MISPLACED, exposure: 'brokered', hosts: ['api.test'], methods: ['GET'], places: ['path'] },
  ],
};

const isText = (value) => typeof value === 'string';

export function* formatProperties() {
  const { parseDotenv, finalValues, parseFlatJson, decodeSealed, encodeSealed, parseUri } = load(
    ...['dotenv', 'expand', 'flat-json', 'sealed'].map((name) => `src/formats/${name}.ts`),
    'src/sources/uri.ts',
  );

  yield {
    name: 'dotenv checks, against dotenv on the whole file',
    runs: 60_000,
    input: envFile,
    holds(text) {
      unlessRefused(() => parseDotenv(text, '.env', { isTemplate: true }));
      const assignments = unlessRefused(() => parseDotenv(text, '.env'));
      if (!assignments) return false;
      assert.deepEqual(Object.fromEntries(assignments.map(({ name, value }) => [name, value])), { ...parse(text) });
    },
  };

  const expansion = soup(['$A', '${B}', '${C:-x}', '${A-', '${', '}', '\\$', '$', 'x', MISPLACED], 4);
  const assignment = fc.record({ name: fc.constantFrom(...'ABC'), value: expansion, expandable: fc.boolean() });
  yield {
    name: 'dotenv expansion',
    runs: 20_000,
    input: fc.array(assignment, { maxLength: 5 }),
    holds(assignments) {
      const valuesOf = (expand) =>
        unlessRefused(() => [...finalValues(assignments, expand)].map(([name, { value }]) => [name, value]));
      const typed = [...new Map(assignments.map(({ name, value }) => [name, value]))];
      const [expanded, undecided] = [valuesOf(true), valuesOf(undefined)];
      assert.deepEqual(valuesOf(false), typed);
      if (undecided) assert.deepEqual(undecided, typed);
      if (!expanded) return false;
      for (const [name, value] of expanded) {
        const last = assignments.findLast((each) => each.name === name);
        if (!last.expandable || !last.value.includes('$')) assert.equal(value, last.value);
      }
    },
  };

  const jsonValue = soup(['"', '"a"', '\\"', '\\\\', '1', '-', '.10', 'e5', 'true', 'null', '[', ']', MISPLACED], 4, 1);
  yield {
    name: 'flat JSON, against JSON.parse',
    runs: 20_000,
    input: joined(['{"A":', '{"__proto__":', '{"1\\"":', '['], jsonValue, ['}', ',"B":1.10}', '']),
    holds(text) {
      const assignments = unlessRefused(() => parseFlatJson(text, 'file'));
      if (!assignments) return false;
      const expected = Object.entries(JSON.parse(text));
      assert.equal(assignments.length, expected.length);
      for (const [at, [name, value]] of expected.entries()) {
        const read = assignments[at];
        assert.deepEqual([read.name, isText(value) ? read.value : JSON.parse(read.value)], [name, value]);
      }
    },
  };

  const sealedText = JSON.stringify(SEALED);
  yield {
    name: 'sealed files',
    runs: 20_000,
    input: fc.oneof(
      withOneNodeChanged(SEALED),
      fc.nat(sealedText.length).map((length) => sealedText.slice(0, length)),
      fc.constantFrom('ref', '__proto__', 'hosts').map((field) => sealedText.replace('"name"', `"${field}":[],"name"`)),
    ),
    holds(text) {
      const secrets = unlessRefused(() => decodeSealed(text, 'file'));
      if (!secrets) return false;
      for (const { name, value, exposure, description = '', hosts, methods, places, ...unknown } of secrets) {
        assert.ok([name, value, description, ...(hosts ?? []), ...(methods ?? []), ...(places ?? [])].every(isText));
        assert.ok(['plain', 'secret', 'use-only', 'brokered'].includes(exposure));
        assert.equal(exposure === 'brokered', Array.isArray(hosts));
        assert.deepEqual(Object.keys(unknown), []);
      }
      assert.deepEqual(decodeSealed(encodeSealed(secrets), 'file'), secrets);
    },
  };

  const uriTokens = [...'/?#.:@%\\ \n\0a1-é', '..', '/a', '/b', '?version=', '\ud800', MISPLACED];
  yield {
    name: 'references',
    runs: 40_000,
    input: joined(['vault://a', 'aws-sm://', 'azure-kv://a/', 'gcp-sm://a/', 'constructor://'], soup(uriTokens, 6)),
    holds(uri) {
      const location = unlessRefused(() => parseUri(uri));
      if (!location) return false;
      const { scheme, path, version, field } = location;
      assert.equal(`${scheme}://${path}${version ? `?version=${version}` : ''}${field ? `#${field}` : ''}`, uri);
      // Escaped part by part, as the sources do, it must reach a server as the same path.
      const escaped = `/v1/${path.split('/').map(encodeURIComponent).join('/')}`;
      assert.equal(new URL(`https://source.test${escaped}`).pathname, escaped);
    },
  };
}
