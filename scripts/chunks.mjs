// Splits the command's code into chunks that load on demand. Each module is in exactly one.
import { rolldown } from 'rolldown';

const ENTRIES = {
  cli: 'src/cli/main.ts',
  hook: 'src/hooks/main.ts',
  parent: 'src/run/terminal/parent.ts',
  'late-writer': 'src/run/output/late-writer.ts',
};

/**
 * Each chunk costs a tenth of a millisecond, so what nearly always loads together is one. A group has its modules and all
 * that they import, less what an earlier group has. The redactor's loops are fast only beside the memory that they read.
 */
const GROUPS = {
  base: ['errors', 'vault/folder', 'run/environment', 'operations/projects/current-project', 'system/blocking'],
  connection: ['client/connection', 'formats/text'],
  command: ['cli/parse', 'cli/commands/index', 'cli/exit', 'cli/output', 'run/environment'],
  locked: ['cli/caller', 'cli/options/common'],
  client: ['cli/access', 'cli/text/project'],
  run: ['cli/commands/use/run'],
  hiding: ['guess/hiding'],
  redactor: ['redact/index'],
};

/** Changes to libraries, each for the sake of start-up time. */
const PATCHES = [
  // commander loads child_process, at a cost of 4 ms, for subcommands that are programs of their own.
  {
    file: 'commander/lib/command.js',
    from: "import childProcess from 'node:child_process'",
    to: 'const childProcess = {}',
  },
  // libsodium decodes its WebAssembly from base64 in JavaScript, at a cost of 20 ms.
  { file: 'libsodium.mjs', from: /\(\w=>\{for\([^{}]*\}\)\(("AGFzbQ[^"]*")\)/, to: 'Buffer.from($1,"base64")' },
];

function patching() {
  const unapplied = new Set(PATCHES);
  return {
    name: 'patching',
    transform: {
      filter: { id: PATCHES.map(({ file }) => `**/${file}`) },
      handler(code, id) {
        const patch = PATCHES.find(({ file }) => id.endsWith(`/${file}`));
        const patched = code.replace(patch.from, patch.to);
        if (patched !== code) unapplied.delete(patch);
        return patched;
      },
    },
    buildEnd() {
      for (const { file } of unapplied) this.error(`The patch to ${file} no longer applies.`);
    },
  };
}

export async function buildChunks(buildId) {
  const bundle = await rolldown({
    input: ENTRIES,
    platform: 'node',
    external: [/^@node-rs\//, /^@koromix\//],
    // The SDKs' ES modules can be pruned, and their CommonJS builds cannot.
    resolve: {
      mainFields: ['module', 'main'],
      alias: { 'node-fetch': `${process.cwd()}/src/sources/google-fetch.ts` },
    },
    transform: { target: 'node26', define: { 'import.meta.url': '""', BUILD_ID: JSON.stringify(buildId) } },
    plugins: [patching()],
    preserveEntrySignatures: false,
    // A module that one command imports late may be in the same group as another's early import.
    checks: { ineffectiveDynamicImport: false },
  });
  const groups = Object.entries(GROUPS).map(([name, modules]) => ({
    name,
    test: (id) => modules.some((module) => id.endsWith(`/src/${module}.ts`)),
  }));
  const { output } = await bundle.generate({
    format: 'cjs',
    chunkFileNames: '[name].js',
    codeSplitting: { groups },
    dynamicImportInCjs: false,
    comments: false,
    minify: true,
  });
  return output;
}
