// Bundles src/ into dist/: chunks that load on demand, their code caches, and the licences of what is bundled.
import { build } from 'esbuild';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join, relative } from 'node:path';
import ts from 'typescript';

/** Libraries that few commands need. */
const LIBRARY_CHUNKS = ['age-encryption', 'chalk', 'dotenv', 'execa', 'ignore', 'libsodium-wrappers', 'ora', 'yaml'];

/**
 * Modules that get a chunk of their own, with a copy of what they import. The rest share the first chunk, which every
 * command pays for. The redactor must be here: V8 halves its speed where its constants are set on first use.
 */
const OWN_CHUNKS = [
  'redact/index',
  'operations/gate',
  'operations/brokering',
  'operations/http-request',
  'broker/authority',
  'agent/broker-server',
  'sandbox/index',
  'web/index',
  'operations/fetching',
  'operations/source-logins',
  'broker/outbound',
  ...['fetch', 'vault', 'aws', 'azure', 'gcp'].map((name) => `sources/${name}`),
  'mcp/server',
  'cli/complete',
  ...'activity agent broker completion docs doctor file import lifecycle links mcp mcp-init projects scan sealed ui'
    .split(' ')
    .map((name) => `cli/commands/${name}`),
  'cli/sealed-input',
];
const chunkName = (module) => module.replaceAll('/', '-');

process.chdir(join(import.meta.dirname, '..'));
rmSync('dist', { recursive: true, force: true });
mkdirSync('dist', { mode: 0o755 });

const sourceHash = createHash('sha256').update(readFileSync('package.json'));
for (const name of readdirSync('src', { recursive: true }).sort()) {
  if (name.includes('.')) sourceHash.update(readFileSync(join('src', name)));
}
const buildId = sourceHash.digest('hex').slice(0, 16);

const chunking = {
  name: 'chunking',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: new RegExp(`^(${LIBRARY_CHUNKS.join('|')})$`) }, ({ path, importer }) =>
      importer.endsWith('.ts') ? { path: `./${path}.js`, external: true } : undefined,
    );
    onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const module = relative('src', join(resolveDir, path)).slice(0, -'.js'.length);
      return OWN_CHUNKS.includes(module) ? { path: `./${chunkName(module)}.js`, external: true } : undefined;
    });
    // commander loads child_process, at a cost of 4 ms, for subcommands that are programs of their own.
    onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes('commander/lib') ? { path, namespace: 'unused' } : undefined,
    );
    // libsodium decodes its WebAssembly from base64 in JavaScript, at a cost of 20 ms.
    onLoad({ filter: /libsodium\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(
        /\(\w=>\{for\([^{}]*\}\)\(("AGFzbQ[^"]*")\)/,
        'Buffer.from($1,"base64")',
      ),
    }));
    onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

const shared = { absWorkingDir: process.cwd(), bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
await build({
  ...shared,
  // So that an old Node gets as far as being told which one is needed.
  target: 'node12',
  entryPoints: ['src/loader.ts'],
  define: { BUILD_ID: JSON.stringify(buildId) },
  outfile: 'dist/loader.cjs',
});

// These run in the user's own process, on any Node, so they are plain modules.
const plain = await build({
  ...shared,
  entryPoints: {
    library: 'src/library/index.ts',
    preload: 'src/library/preload.ts',
    relay: 'src/sandbox/relay.ts',
    undici: 'undici',
  },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  external: ['./undici.cjs'],
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
});
await build({
  ...shared,
  target: 'node10',
  entryPoints: ['src/library/file-output.ts'],
  outfile: 'dist/file-output.cjs',
});
const pages = await build({
  ...shared,
  platform: 'browser',
  target: 'es2022',
  format: 'esm',
  entryPoints: ['app.tsx', 'form.ts', 'style.css'].map((name) => `src/web/browser/${name}`),
  outdir: 'dist/web',
  minify: true,
  metafile: true,
});
const declarations = ts.transpileDeclaration(readFileSync('src/library/index.ts', 'utf8'), {});
writeFileSync('dist/library.d.cts', `/// <reference types="node" />\n${declarations.outputText}`);

const { outputFiles, metafile } = await build({
  ...shared,
  entryPoints: {
    cli: 'src/cli/main.ts',
    host: 'src/run/host.ts',
    'late-writer': 'src/run/late-writer.ts',
    ...Object.fromEntries(OWN_CHUNKS.map((module) => [chunkName(module), `src/${module}.ts`])),
    ...Object.fromEntries(LIBRARY_CHUNKS.map((name) => [name, name])),
  },
  outdir: 'dist',
  // The SDKs' ES modules can be pruned, and their CommonJS builds cannot.
  mainFields: ['module', 'main'],
  alias: { 'node-fetch': './src/sources/google-fetch.ts' },
  external: ['@node-rs/*', '@koromix/*'],
  define: { 'import.meta.url': '""', BUILD_ID: JSON.stringify(buildId) },
  supported: { 'dynamic-import': false },
  minify: true,
  legalComments: 'none',
  plugins: [chunking],
  metafile: true,
  write: false,
});

const { warm } = createRequire(import.meta.url)('../dist/loader.cjs');
for (const { path, text } of outputFiles) {
  // The loader reads chunks as Latin-1, and esbuild leaves other characters in regular expressions.
  const ascii = text.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  writeFileSync(path, `/*${buildId}*/(function(module,exports,require,__dirname){"use strict";${ascii}})`);
  warm(basename(path));
}

const packageFolders = Object.keys({ ...metafile.inputs, ...plain.metafile.inputs, ...pages.metafile.inputs }).flatMap(
  (path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
);
const notices = [...new Set(packageFolders)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
});
writeFileSync('dist/LICENSES.txt', notices.join(`\n${'-'.repeat(80)}\n`));
