// An esbuild plugin that removes what bundled libraries do on loading and tvault must not have, or does not need.
import { readFileSync } from 'node:fs';

const ADJUSTMENTS = [
  // Merely reading process.stdin and its kin makes Node switch those descriptors to non-blocking, for every process
  // that shares them. execa only compares them with its options, and tvault gives it numbers.
  ...['utils/standard-stream.js', 'stdio/direction.js'].map((file) => ({
    file: `execa/lib/${file}`,
    from: /\bprocess\.(stdin|stdout|stderr)\b/g,
    to: "Symbol.for('$1')",
  })),
  // 5 ms of Unicode tables, for error messages that tvault never shows.
  { file: 'execa/lib/arguments/escape.js', from: /= getSpecialCharRegExp\(\)/, to: '= /[\\0- ]/g' },
  // 4 ms, for subcommands that are programs of their own, which tvault does not have.
  { file: 'commander/lib/command.js', from: /require\('node:child_process'\)/, to: 'undefined' },
];

export const adjustLibraries = {
  name: 'adjust-libraries',
  setup({ onLoad }) {
    for (const { file, from, to } of ADJUSTMENTS) {
      onLoad({ filter: new RegExp(`node_modules/${file}$`.replaceAll('/', '.')) }, ({ path }) => {
        const source = readFileSync(path, 'utf8');
        if (source.search(from) === -1) throw new Error(`${file} has changed: review its adjustment`);
        return { contents: source.replace(from, to) };
      });
    }
  },
};
