// The streaming matcher against a search of the whole input, with more secrets and longer streams than the quick tests.
import fc from 'fast-check';
import assert from 'node:assert/strict';
import { load } from '../workspace.mjs';
import { soup } from './inputs.mjs';

// eslint-disable-next-line no-control-regex
const COLOUR_CODES = /\x1b\[[0-9:;]{0,61}[mK]|\x1b\(B/g;
const LINE_BREAKS = /[\r\n][\r\n \t]*/g;
const INTRUDERS = [
  '\x1b[1m',
  '\x1b[0;31m\x1b[K',
  '\x1b(B',
  '\x1b[',
  '\x1b',
  '\n',
  '\r\n\t ',
  `\x1b[${'1'.repeat(61)}m`,
];

function without(pattern, { text, offsets }) {
  const kept = text.replace(pattern, (run) => '\uffff'.repeat(run.length));
  return { text: text.replace(pattern, ''), offsets: offsets.filter((_, at) => kept[at] !== '\uffff') };
}

let boundaries;

function coveredByReference({ exact, wrapping }, input) {
  const { BYTES_BEFORE, endsToken, startsToken } = (boundaries ??= load('src/redact/boundaries.ts'));
  const raw = { text: input.toString('latin1'), offsets: [...input.keys()] };
  const colourless = without(COLOUR_CODES, raw);
  const covered = Buffer.alloc(input.length);
  function mark({ text, offsets }, forms) {
    for (const [form, { isToken }] of forms)
      for (let at = text.indexOf(form); at !== -1; at = text.indexOf(form, at + 1))
        if (
          !isToken ||
          (startsToken(text.slice(Math.max(0, at - BYTES_BEFORE), at), form) &&
            endsToken(form, text.slice(at + form.length)) !== false)
        )
          covered.fill(1, offsets[at], offsets[at + form.length - 1] + 1);
  }
  mark(raw, exact);
  mark(colourless, exact);
  mark(without(LINE_BREAKS, colourless), wrapping);
  return covered;
}

const value = fc.oneof(soup([...'ab'], 12, 4), soup([...'am1[;K'], 20, 4), soup([...`abXY019 \n'"&/%é🔑`], 70, 4));
const piece = fc.record({
  form: fc.nat(),
  cutAt: fc.option(fc.nat(60), { freq: 2 }),
  intruders: fc.array(fc.tuple(fc.nat(90), fc.constantFrom(...INTRUDERS)), { maxLength: 3 }),
  padding: fc.constantFrom('.', 'a', '\xff', ' \n'),
  // Long stretches turn the filters on.
  paddingLength: fc.oneof({ arbitrary: fc.nat(40), weight: 30 }, fc.nat(5000)),
});

function textOf({ form, cutAt, intruders, padding, paddingLength }, forms) {
  const text = forms[form % forms.length].slice(0, cutAt ?? undefined);
  const interrupted = intruders.reduce((all, [at, extra]) => all.slice(0, at) + extra + all.slice(at), text);
  return padding.repeat(paddingLength) + interrupted;
}

export function* matcherProperties() {
  const { Matcher, compilePatterns, formsOf } = load('src/redact/matcher.ts', 'src/redact/forms.ts');
  yield {
    name: 'the matcher, against its reference',
    runs: 2500,
    input: fc.record({
      values: fc.array(value, { minLength: 1, maxLength: 10 }),
      pieces: fc.array(piece, { minLength: 1, maxLength: 30, size: 'max' }),
      sizes: fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 10, max: 9000 })), { minLength: 1 }),
    }),
    holds({ values, pieces, sizes }) {
      const secrets = values.map((each, at) => ({ name: `S${at}`, value: each }));
      const forms = formsOf(secrets);
      const all = [...forms.exact.keys(), ...forms.wrapping.keys()];
      const input = Buffer.from(pieces.map((each) => textOf(each, all)).join(''), 'latin1');
      const covered = Buffer.alloc(input.length);
      let settled = 0;
      const matcher = new Matcher(compilePatterns(secrets), ({ start, end }) => {
        assert.ok(start >= settled, 'a match starts in what was already let out');
        covered.fill(1, start, end);
      });
      for (let at = 0, turn = 0; at < input.length; turn++) {
        matcher.scan(input.subarray(at, (at += sizes[turn % sizes.length])));
        settled = matcher.settledUntil;
      }
      matcher.end();
      const expected = coveredByReference(forms, input);
      const differsAt = covered.findIndex((flag, at) => flag !== expected[at]);
      assert.equal(differsAt, -1, `they differ at byte ${differsAt}`);
      return covered.includes(1);
    },
  };
}
