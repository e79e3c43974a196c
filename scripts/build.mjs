// Bundles src/ into dist/: chunks that load on demand, their code caches, and the licences of what is bundled.
import { build, transform } from 'esbuild';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { adjustLibraries } from './adjust-libraries.mjs';

process.chdir(join(import.meta.dirname, '..'));
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist', { mode: 0o755 });

const sourceHash = createHash('sha256').update(readFileSync('package.json'));
for (const name of readdirSync('src', { recursive: true }).sort())
  if (name.endsWith('.ts')) sourceHash.update(readFileSync(join('src', name)));

const shared = { absWorkingDir: process.cwd(), bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
await build({ ...shared, entryPoints: ['src/loader.ts'], outfile: 'dist/loader.cjs' });

const { outputFiles, metafile } = await build({
  ...shared,
  entryPoints: { cli: 'src/cli/main.ts', host: 'src/run/host.ts' },
  outdir: 'dist',
  format: 'esm',
  splitting: true,
  external: ['argon2', '@koromix/*'],
  define: { 'import.meta.url': '""', BUILD_ID: JSON.stringify(sourceHash.digest('hex').slice(0, 16)) },
  plugins: [adjustLibraries],
  metafile: true,
  write: false,
});

// esbuild splits only ES modules, but only scripts can use a code cache, so each chunk is then converted.
for (const file of outputFiles) {
  const { code } = await transform(file.text, {
    format: 'cjs',
    target: 'node20',
    minifyWhitespace: true,
    legalComments: 'none',
    supported: { 'dynamic-import': false },
  });
  // The loader reads chunks as Latin-1, and esbuild leaves other characters in regular expressions.
  const ascii = code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  writeFileSync(file.path, `(function(module,exports,require,__dirname){"use strict";${ascii}})`);
}

const { warm } = createRequire(import.meta.url)('../dist/loader.cjs');
for (const file of outputFiles) warm(basename(file.path));

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
});
writeFileSync('dist/LICENSES.txt', notices.join(`\n${'-'.repeat(80)}\n`));
