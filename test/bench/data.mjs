// Seeded dummy secrets and output for the benchmark.
import { writeFileSync } from 'node:fs';

export const STREAM_BYTES = 256 * 1024 * 1024;

let state = 20270102;
const below = (limit) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
const pick = (choices) => choices[below(choices.length)];
const text = (alphabet, length) => Array.from({ length }, () => pick(alphabet)).join('');

const HEX = '0123456789abcdef';
const ALPHANUMERIC = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';

/** The shapes of real credentials, all of 16 characters or more. */
const SHAPES = [
  () => text(ALPHANUMERIC, 16),
  () => `dummy_live_${text(ALPHANUMERIC, 24)}`,
  () => text(HEX, 40),
  () => text(`${ALPHANUMERIC}+/`, 40),
  () => text(`${ALPHANUMERIC}!&<@% `, 20),
  () => `postgres://app:${text(ALPHANUMERIC, 16)}@db.internal:5432/app`,
];

export const secrets = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`SECRET_${index}`, SHAPES[index % SHAPES.length]()]));

/** Wrapped base64, all of which is random. */
export const credentialFile = (bytes) =>
  Array.from({ length: Math.floor(bytes / 65) }, () => `${text(`${ALPHANUMERIC}+/`, 64)}\n`).join('');

const WORDS = 'request user order cache session worker query failed retry connected token payment timeout queue'.split(
  ' ',
);
const words = (count) => Array.from({ length: count }, () => pick(WORDS)).join(' ');
const time = () => new Date(1.8e12 + below(1e7) * 1000 + below(1000)).toISOString();
const level = () => pick(['INFO', 'DEBUG', 'WARN', 'ERROR']);
const path = () => `/api/${pick(WORDS)}/${below(100_000)}`;
const paint = (code, words) => `\x1b[${code}m${words}\x1b[0m`;

const LINES = {
  log: () => `${time()} ${level()} ${words(2 + below(5))} GET ${path()} id=${text(HEX, 16)} ${below(900)}ms\n`,
  colour: () =>
    `${paint(90, time())} ${paint('1;32', level())} ${words(2 + below(5))} GET ${paint(36, path())} id=${text(HEX, 16)} ${below(900)}ms\n`,
  json: () => `${JSON.stringify({ time: time(), level: level(), msg: words(4), url: `https://api.test${path()}` })}\n`,
  base64: () => `${text(`${ALPHANUMERIC}+/`, 76)}\n`,
  minified: () =>
    `function ${text('abcdefgh', 2)}(e,t){return e.${pick(WORDS)}?t("${pick(WORDS)}",${below(999)}):void 0};`,
  blob: () => text(`${ALPHANUMERIC}+/`, 4096),
  binary: () => String.fromCharCode(...Array.from({ length: 128 }, () => below(256))),
  repeated: () => 'a'.repeat(4096),
};

/** Writes 256 MiB made of one 8 MiB block, which is larger than the processor's caches. */
export function writeStream(file, kind, line = LINES[kind]) {
  const lines = [];
  for (let size = 0; size < 8 * 1024 * 1024; size += lines.at(-1).length) lines.push(line());
  writeFileSync(file, Buffer.alloc(STREAM_BYTES, lines.join(''), 'latin1'));
  return file;
}
