import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BYTES_BEFORE, endsToken, startsToken } from '../../src/redact/boundaries.ts';
import { compilePatterns, formsOf } from '../../src/redact/forms.ts';
import { Matcher } from '../../src/redact/matcher.ts';
import { Redactor } from '../../src/redact/redactor.ts';

const SETTINGS = { seed: 20270102, numRuns: 400 };

/** The reference: strip with regular expressions, search for each form at each offset, mark the bytes. */
function naivelyCovered(secrets, input) {
  const without = (pattern, { text, offsets }) => {
    const dropped = new Set(
      [...text.matchAll(pattern)].flatMap(({ 0: run, index }) => [...run].map((_, at) => index + at)),
    );
    return { text: text.replace(pattern, ''), offsets: offsets.filter((_, at) => !dropped.has(at)) };
  };
  const raw = { text: input.toString('latin1'), offsets: [...input.keys()] };
  // eslint-disable-next-line no-control-regex
  const plain = without(/\x1b\[[0-9:;]{0,61}[mK]|\x1b\(B/g, raw);
  const joined = without(/[\r\n][\r\n \t]*/g, plain);
  const { exact, wrapping } = formsOf(secrets);
  const covered = Buffer.alloc(input.length);
  for (const [{ text, offsets }, forms] of [
    [raw, exact],
    [plain, exact],
    [joined, wrapping],
  ]) {
    for (const [form, { isToken }] of forms) {
      for (let at = text.indexOf(form); at !== -1; at = text.indexOf(form, at + 1)) {
        const [before, after] = [text.slice(Math.max(0, at - BYTES_BEFORE), at), text.slice(at + form.length)];
        if (isToken && (!startsToken(before, form) || endsToken(form, after) === false)) continue;
        covered.fill(1, offsets[at], offsets[at + form.length - 1] + 1);
      }
    }
  }
  return covered;
}

const ENCODERS = [
  (value) => value,
  (value) => Buffer.from(value).toString('base64'),
  (value) => Buffer.from(`u${value}p`).toString('base64url'),
  (value) => Buffer.from(`u:${value}`).toString('base64'),
  (value) => Buffer.from(value).toString('hex'),
  (value) => JSON.stringify(value),
  (value) => encodeURIComponent(value),
];

const from = (characters, minLength, maxLength) =>
  fc.string({ unit: fc.constantFrom(...characters), minLength, maxLength, size: 'max' });
// Small alphabets make values overlap each other, themselves and the colour codes.
const value = fc.oneof(from('ab', 4, 9), from('abm1[', 4, 20), from(`abcXYZ019 \n'"&/é🔑`, 4, 60));
const intruder = fc.constantFrom(
  '\x1b[1m',
  '\x1b[0;31m\x1b[K',
  '\x1b(B',
  '\x1b[',
  '\x1b',
  '\n',
  '\r\n  ',
  '\t',
  '\x0b',
);

const scenario = fc.array(value, { minLength: 1, maxLength: 5 }).chain((values) => {
  const form = fc.tuple(fc.constantFrom(...values), fc.constantFrom(...ENCODERS)).map(([text, encode]) => encode(text));
  const interrupted = fc
    .tuple(form, fc.array(fc.tuple(fc.nat(80), intruder), { maxLength: 4 }))
    .map(([text, cuts]) => cuts.reduce((result, [at, extra]) => result.slice(0, at) + extra + result.slice(at), text));
  const partial = fc.tuple(form, fc.nat(40)).map(([text, length]) => text.slice(0, length));
  const piece = fc.oneof(form, interrupted, partial, intruder, value, from('-.,', 0, 90));
  return fc.record({
    secrets: fc.constant(values.map((value, index) => ({ name: `S${index}`, value }))),
    // The padding turns the filters on.
    input: fc
      .array(piece, { maxLength: 24, size: 'max' })
      .map((pieces) => Buffer.from('.'.repeat(4200) + pieces.join(''))),
    sizes: fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 30, max: 900 })), { minLength: 1 }),
  });
});

/** Each chunk is overwritten after use, as a reused buffer would be. */
function* split(input, sizes) {
  for (let at = 0, turn = 0; at < input.length; turn++) {
    const chunk = Buffer.from(input.subarray(at, (at += turn === 0 ? 4190 : sizes[turn % sizes.length])));
    yield chunk;
    chunk.fill('?');
  }
}

// Long ASCII values among bytes that are mostly not ASCII, where the matcher skips.
const binaryScenario = fc.array(from('abcXYZ019', 12, 40), { minLength: 1, maxLength: 3 }).chain((values) => {
  const form = fc
    .tuple(fc.constantFrom(...values), fc.constantFrom(...ENCODERS), fc.nat(50), intruder)
    .map(([text, encode, at, extra]) => encode(text).slice(0, at) + extra + encode(text).slice(at));
  return fc.record({
    secrets: fc.constant(values.map((value, index) => ({ name: `S${index}`, value }))),
    input: fc
      .array(fc.oneof(form, from('\xff\x80\xe9a\n\x1b[', 0, 200)), { maxLength: 24, size: 'max' })
      .map((pieces) => Buffer.from('\xff'.repeat(4200) + pieces.join(''), 'latin1')),
    sizes: fc.array(fc.integer({ min: 1, max: 900 }), { minLength: 1 }),
  });
});

test.for([
  ['text', scenario],
  ['binary data', binaryScenario],
])('in %s, the matcher covers the same bytes as the naive reference, however it is split', ([, scenarios]) => {
  fc.assert(
    fc.property(scenarios, ({ secrets, input, sizes }) => {
      const covered = Buffer.alloc(input.length);
      let settled = 0;
      const matcher = new Matcher(compilePatterns(secrets), ({ start, end }) => {
        expect(start).toBeGreaterThanOrEqual(settled);
        covered.fill(1, start, end);
      });
      for (const chunk of split(input, sizes)) {
        matcher.scan(chunk);
        settled = matcher.settledUntil;
      }
      matcher.end();
      expect(covered.join('')).toBe(naivelyCovered(secrets, input).join(''));
    }),
    SETTINGS,
  );
});

test('invariant 6: the redactor writes exactly the bytes that the reference does not cover', () => {
  fc.assert(
    fc.property(scenario, ({ secrets, input: coloured, sizes }) => {
      // Colour codes inside a match are written again after its marker, which the reference does not model.
      const input = coloured.filter((byte) => byte !== 0x1b);
      const redactor = new Redactor(compilePatterns(secrets));
      let output = '';
      for (const chunk of split(input, sizes)) output += Buffer.concat(redactor.write(chunk)).toString('latin1');
      output += Buffer.concat(redactor.end()).toString('latin1');

      const covered = naivelyCovered(secrets, input);
      const expected = input.map((byte, at) => (covered[at] ? 0 : byte)).toString('latin1');
      expect(output.replace(/(?:\xc2\xabvault:S\d\xc2\xbb)+/g, '#')).toBe(expected.replace(/\0+/g, '#'));
    }),
    SETTINGS,
  );
});

test("silence at any points shows no more than a value's first quarter, or 8 bytes", () => {
  const distinct = fc.uniqueArray(fc.constantFrom(...'ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789bcdfghjk'), {
    minLength: 4,
    maxLength: 44,
    size: 'max',
  });
  fc.assert(
    fc.property(distinct, fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 }), (characters, sizes) => {
      const secret = characters.join('');
      const redactor = new Redactor(compilePatterns([{ name: 'S', value: secret }]));
      let shown = '';
      for (const chunk of split(Buffer.from(`${'.'.repeat(4190)}${secret}.`), sizes)) {
        shown += Buffer.concat([...redactor.write(chunk), ...redactor.release()]).toString();
      }
      const [, leaked] = /^\.+(.*)«vault:S»\.$/.exec(shown);
      expect(leaked.length).toBeLessThanOrEqual(Math.min(8, secret.length / 4));
    }),
    SETTINGS,
  );
});
