import { closeSync, copyFileSync, existsSync, fstatSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { Server } from 'node:net';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { errors, inShell, ledBy, tvault } from '../errors.js';
import { childEnvironment } from '../run/environment.js';
import { FILE_OUTPUT, kindOf, preloadFileOutput } from '../run/output/destinations.js';
import { memoryFile, readMemoryFile, withholdDescriptors } from '../system/descriptors.js';
import { existingRealPaths } from '../system/files.js';
import { shellProgramArgv } from '../system/shell-programs.js';
import { repositoryOfWorktree } from '../system/worktrees.js';
import { fileSystemArguments, mountsFor } from './bwrap-view.js';
import { homeLinks } from './guest-home.js';
import {
  type BrokerAddress,
  brokerFolder,
  fileVariables,
  type Guest,
  GUEST_BROKER,
  GUEST_HOME,
  GUEST_ROOT,
  type Launch,
} from './guest.js';
import { lastingHomeFor } from './lasting-home.js';
import { askedMount, coveringMount } from './mounts.js';
import { forwardsFor, hostsFileFor, publish } from './ports.js';
import type { RelayOrders } from './relay-orders.js';
import { gitIdentity, GUEST_BIN, installTvault, profileLinks } from './residence.js';
import { starterOf } from './starter.js';
import { guestPasswd } from './system-view.js';
import { findTrustedProgram } from './toolchain.js';

const GUEST_FILES = `${GUEST_ROOT}/files`;
const GUEST_FILE_OUTPUT = `${GUEST_ROOT}/file-output.cjs`;
const RELAY_PORT = 43128;
const ISOLATION = ['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--die-with-parent'];
/** bubblewrap passes no signal on, and would end the sandbox on each. So it ignores them, and the command does not. */
const IGNORED = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const;

export async function inBubblewrap(guest: Guest): Promise<Launch> {
  const servers: Server[] = [];
  const close = (): void => servers.forEach((server) => server.close());
  try {
    const launch = await prepare(guest, servers);
    return { ...launch, afterwards: () => Promise.resolve(launch.afterwards?.()).finally(close) };
  } catch (error) {
    close();
    throw error;
  }
}

async function prepare(guest: Guest, servers: Server[]): Promise<Launch> {
  const { command, files, startBroker, resident } = guest;
  const cwd = realpathSync(command.cwd ?? '.');
  const bwrap = findTrustedProgram('bwrap', cwd);
  if (process.platform !== 'linux' || !bwrap)
    throw errors.failed(
      '--sandbox bwrap needs Linux with bubblewrap, so the command was not started.',
      'Install the package bubblewrap.',
    );

  if (guest.sandbox.concealed.some(isInputFile))
    throw errors.denied(
      'Standard input is the passphrase file, which a sandbox must not get.',
      inShell('Give its path to --passphrase-file, and redirect nothing.'),
    );
  const inherited = childEnvironment(new Map(command.environment), [], true).filter(
    ([name]) => !/^(?:TVAULT_|TMPDIR$)/.test(name),
  );
  const home = resident && lastingHomeFor(resident.vault, resident.project, repositoryOfWorktree(cwd) ?? cwd);
  // Files must not lie in a home that is on the host's disk.
  const filesFolder = home ? GUEST_FILES : GUEST_HOME;
  const injected = new Map([...(resident ? gitIdentity(cwd) : []), ...guest.injected]);
  const environment = new Map([...inherited, ...injected, ['HOME', GUEST_HOME], ...fileVariables(files, filesFolder)]);
  const asked = guest.sandbox.mounts.map((text) => askedMount(text, cwd));
  const mounts = mountsFor(guest, cwd, asked, environment.get('PATH') ?? '/usr/bin:/bin');
  // Mounts are of real paths, and a version manager's folder is often a link.
  const asSeen = (folder: string): string =>
    coveringMount(mounts, folder) || !isAbsolute(folder) ? folder : (existingRealPaths([folder])[0] ?? folder);
  environment.set('PATH', (environment.get('PATH') ?? '/usr/bin:/bin').split(':').map(asSeen).join(':'));
  const [program = '', ...args] = command.argv;
  if (resident) environment.set('PATH', `${GUEST_BIN}:${environment.get('PATH')}`);
  const mountLinks = homeLinks(asked, files).map(([target, place]) => [target, join(GUEST_HOME, place)] as const);
  const fileLinks = files.map(({ target }) => [join(GUEST_FILES, target), join(GUEST_HOME, target)] as const);
  const { forwards, coversLoopback } = forwardsFor(guest.hosts);
  const folder = startBroker && brokerFolder(guest);
  if (folder) {
    const { published = [] } = guest.sandbox;
    for (const port of published) servers.push(...(await publish(port, folder)));
    if (resident) servers.push(await installTvault(folder, environment.get('PATH')!, resident));
    const links = home ? [...profileLinks(home), ...mountLinks, ...fileLinks] : [];
    const address = relayIn(folder, { port: RELAY_PORT, forwards, published, links });
    const routing = await startBroker(folder, { ...address, coversLoopback, home, injected });
    for (const [name, value] of routing) environment.set(name, value);
  }

  const writesToFile = [1, 2].some((fd) => kindOf(fd) === 'file');
  if (writesToFile) preloadFileOutput(environment, command.argv, GUEST_FILE_OUTPUT);

  // Values and files go through descriptors of files in memory, never through an argument list.
  const descriptors: number[] = [];
  const asDescriptor = (data: string | Buffer): string => String(descriptors[descriptors.push(memoryFile(data)) - 1]);
  const report = asDescriptor('');
  const node = realpathSync(process.execPath);
  const starter = starterOf(
    {
      argv: [isAbsolute(program) ? join(asSeen(dirname(program)), basename(program)) : program, ...args],
      environment: [...environment.set('PWD', cwd)],
      ignoredSignals: command.ignoredSignals ?? [],
    },
    node,
    asDescriptor,
  );
  const hostsFile = folder && hostsFileFor(forwards);
  const options = [
    ...ISOLATION,
    ...fileSystemArguments(mounts),
    ...(existsSync('/etc/passwd')
      ? ['--perms', '0644', '--ro-bind-data', asDescriptor(guestPasswd()), '/etc/passwd']
      : []),
    ...(hostsFile ? ['--perms', '0644', '--ro-bind-data', asDescriptor(hostsFile), '/etc/hosts'] : []),
    ...(folder ? ['--ro-bind', folder, GUEST_BROKER] : []),
    ...(writesToFile ? ['--ro-bind', FILE_OUTPUT, GUEST_FILE_OUTPUT] : []),
    ...['--perms', '0700', '--tmpfs', filesFolder],
    ...(home ? ['--bind', home, GUEST_HOME] : mountLinks.flatMap((link) => ['--symlink', ...link])),
    ...files.flatMap(({ target, content }) => [
      '--perms',
      '0600',
      '--file',
      asDescriptor(Buffer.from(content, 'base64')),
      join(filesFolder, target),
    ]),
    ...starter.options,
    ...['--chdir', cwd, '--json-status-fd', report],
  ];
  const relay = `${GUEST_BROKER}/relay.cjs`;
  const argv = [
    ...[bwrap, '--args', asDescriptor(`${options.join('\0')}\0`), '--'],
    ...(startBroker ? shellProgramArgv('afterRelay', [node, starter.withoutVariables, relay]) : []),
    ...starter.argv,
  ];
  withholdDescriptors();
  function requireStarted(status: number | undefined): void {
    // bubblewrap reports an exit code only for a command that it has started.
    if (status !== 1 || readMemoryFile(Number(report)).includes('exit-code')) return;
    throw errors.failed(
      'bubblewrap could not set up the sandbox, so the command was not started.',
      ledBy('It needs unprivileged user namespaces', tvault`docs sandbox`),
    );
  }
  const afterwards = (): void => descriptors.forEach((fd) => closeSync(fd));
  return {
    command: { argv, environment: [], ignoredSignals: IGNORED, descriptors, cwd, isConfined: true },
    requireStarted,
    afterwards,
  };
}

function isInputFile(path: string): boolean {
  const [input, file] = [fstatSync(0), statSync(path, { throwIfNoEntry: false })];
  return input.isFile() && input.dev === file?.dev && input.ino === file.ino;
}

/** Puts the relay in the broker's folder. */
function relayIn(folder: string, orders: RelayOrders): BrokerAddress {
  copyFileSync(join(__dirname, 'relay.cjs'), join(folder, 'relay.cjs'));
  writeFileSync(join(folder, 'orders.json'), JSON.stringify(orders));
  const letStart = (written: Promise<void>, proxyUrl: string): void =>
    void written
      .then(() => writeFileSync(join(folder, 'ready'), proxyUrl))
      .catch(() => rmSync(folder, { recursive: true, force: true }));
  return { listen: { path: join(folder, 'socket') }, relay: { port: orders.port, letStart }, folder: GUEST_BROKER };
}
