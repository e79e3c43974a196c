import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { Engine } from './engine.js';
import { brokerFolder, fileVariables, type Guest, GUEST_BROKER, GUEST_HOME, type Launch, writeFiles } from './guest.js';
import { askedMount, coveringMount, guarded, type Mount } from './mounts.js';

/** Without a log driver, the engine keeps no unredacted copy of the output. */
const OPTIONS = ['--rm', '--init', '--log-driver', 'none', '--security-opt', 'no-new-privileges'];

/** A new container, which sees of the host only the credential files and what --mount names. */
export async function inImage(guest: Guest): Promise<Launch> {
  const { files, sandbox } = guest;
  const engine = new Engine(guest);
  const cwd = realpathSync(guest.command.cwd ?? '.');
  const mounts = guarded(
    sandbox.mounts.map((text) => askedMount(text, cwd)),
    sandbox.concealed,
    guest.guards,
  );
  const options = [...OPTIONS, ...mounts.flatMap(optionsOf), ...(coveringMount(mounts, cwd) ? ['--workdir', cwd] : [])];
  const variables = [...guest.injected];
  if (files.length > 0) {
    const folder = writeFiles(guest);
    options.push('--mount', fields('type=tmpfs', `target=${GUEST_HOME}`));
    for (const { target } of files) options.push(...bind(join(folder, target), join(GUEST_HOME, target), true));
    variables.push(['HOME', GUEST_HOME], ...fileVariables(files, GUEST_HOME));
  }
  if (guest.startBroker) {
    const network = await engine.ask('describe its network', 'network', 'inspect', engine.defaultNetwork);
    variables.push(...(await engine.reachBroker(gatewayIn(network), GUEST_BROKER)));
    options.push(...bind(brokerFolder(guest), GUEST_BROKER, false));
  }
  return { command: engine.command('run', options, variables) };
}

/** Docker does not always say, and then it is the subnet's first address. */
const gatewayIn = (network: string): string =>
  /"gateway": *"([\d.]+)"/i.exec(network)?.[1] ?? /"subnet": *"([\d.]+\.)0\//i.exec(network)?.[1]?.concat('1') ?? '';

/** The option is read as CSV, and a path may hold a comma. */
const fields = (...all: string[]): string =>
  all.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join();

const bind = (source: string, target: string, isWritable: boolean): string[] => [
  '--mount',
  fields('type=bind', `source=${source}`, `target=${target}`, ...(isWritable ? [] : ['readonly'])),
];

const optionsOf = ({ path, access }: Mount): string[] =>
  access === 'empty'
    ? ['--mount', fields('type=tmpfs', `target=${path}`, 'readonly')]
    : bind(access === 'null' ? '/dev/null' : path, path, access === 'rw');
