// What every mode is given, and gives back.
import { mkdirSync, writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import type { Command } from '../run/command.js';
import type { Scratch } from '../system/scratch.js';
import type { Guards } from './guards.js';

export type Mode = 'host' | 'bwrap' | 'image' | 'container';

export interface Sandbox {
  readonly mode: Mode;
  /** The image or the container. */
  readonly target: string;
  /** `PATH[:rw]`. */
  readonly mounts: readonly string[];
  /** The ports of its loopback that the host's shows too. */
  readonly published?: readonly number[];
  /** Paths that a guest must not see, wherever they lie. */
  readonly concealed: readonly string[];
}

export interface GivenFile {
  readonly name: string;
  /** Below the guest's home folder. */
  readonly target: string;
  readonly variable: string | null;
  /** Base64. */
  readonly content: string;
}

/** How a guest reaches the broker, if not on the host's loopback. */
export interface BrokerAddress {
  readonly listen: { readonly path: string } | { readonly host: string };
  /** It leads a loopback port to the socket, and holds the command back until the broker's files are written. */
  readonly relay?: { readonly port: number; readonly letStart: (written: Promise<void>, proxyUrl: string) => void };
  /** The relay leads each listed port of the host's loopback inside, so `localhost` needs no proxy. */
  readonly coversLoopback?: boolean;
  /** Where a coding agent's home is on the host, and its variables, if the sandbox has added some. */
  readonly home?: string;
  readonly injected?: ReadonlyMap<string, string>;
  /** Where the guest sees the folder that the broker's files are written to. */
  readonly folder: string;
}

export interface Resident {
  /** The vault's folder and the project, which choose its home. */
  readonly vault: string;
  readonly project: string;
  /** Answers a tvault inside. */
  readonly serve: (client: Socket) => void;
}

export interface Guest {
  /** Its environment is what the child would get on the host. */
  readonly command: Command;
  /** The part of that which comes from the vault and from env files. */
  readonly injected: readonly (readonly [string, string])[];
  readonly files: readonly GivenFile[];
  /** The names of the secrets that it has handles for. */
  readonly brokered: readonly string[];
  /** Set for a coding agent, which works in its sandbox all day. */
  readonly resident?: Resident;
  readonly sandbox: Sandbox;
  readonly scratch: Scratch;
  readonly guards: Guards;
  /** As --host spells them: all that the broker lets it reach, and those among them that the user named for this run. */
  readonly hosts: { readonly listed: readonly string[]; readonly named: readonly string[] };
  /** Absent if the run needs no broker. It writes to `folder`, and returns the variables that lead there. */
  readonly startBroker?: (folder: string, address?: BrokerAddress) => Promise<[string, string][]>;
}

export interface Launch {
  readonly command: Command;
  /** Throws if what has ended was the sandbox, before the command had started. */
  readonly requireStarted?: (status: number | undefined) => void;
  /** Called on every way out. */
  readonly afterwards?: () => void | Promise<void>;
}

/** Not the user's own path, so that no mount can bring a credential file to the host's disk. */
export const GUEST_ROOT = '/run/tvault';
export const GUEST_HOME = `${GUEST_ROOT}/home`;
export const GUEST_BROKER = `${GUEST_ROOT}/broker`;

export const fileVariables = (files: readonly GivenFile[], home: string): [string, string][] =>
  files.flatMap(({ variable, target }): [string, string][] => (variable ? [[variable, join(home, target)]] : []));

/** Returns the folder that they are in. */
export function writeFiles({ files, scratch }: Guest): string {
  const folder = join(scratch.path, 'files');
  for (const { target, content } of files) {
    mkdirSync(dirname(join(folder, target)), { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, target), content, { encoding: 'base64', mode: 0o600, flag: 'wx' });
  }
  return folder;
}

export function brokerFolder({ scratch }: Guest): string {
  mkdirSync(join(scratch.path, 'broker'), { recursive: true });
  return join(scratch.path, 'broker');
}
