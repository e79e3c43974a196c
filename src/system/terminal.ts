import { constants, openSync } from 'node:fs';
import { constants as systemConstants } from 'node:os';
import { setCloseOnExec, setNonBlocking } from './descriptors.js';
import { libc } from './libc.js';
import { isLinux } from './platform.js';
import { processGroupOf } from './process.js';

const openMaster = libc('int posix_openpt(int flags)');
const grantpt = libc('int grantpt(int fd)');
const unlockpt = libc('int unlockpt(int fd)');
const ptsname = libc<string>('const char *ptsname(int fd)');
const tcgetattr = libc('int tcgetattr(int fd, void *modes)');
const tcsetattr = libc('int tcsetattr(int fd, int when, void *modes)');
const cfmakeraw = libc<undefined>('void cfmakeraw(void *modes)');
const tcflush = libc('int tcflush(int fd, int queue)');
const tcgetpgrp = libc('int tcgetpgrp(int fd)');
const ioctl = libc('int ioctl(int fd, unsigned long request, ...)');

export const setForegroundGroup = libc('int tcsetpgrp(int fd, int group)');

const TCSANOW = 0;
const TCIFLUSH = isLinux ? 0 : 1;
const TIOCSIG = isLinux ? 0x40045436 : 0x2000745f;
const ISIG = isLinux ? 0x1 : 0x80;
const NOFLSH = isLinux ? 0x80 : 0x80000000;
/** The BSD kernels set this by themselves. */
const PENDIN = isLinux ? 0 : 0x20000000;
/** In the place of a key that is turned off. */
const NO_KEY = isLinux ? 0 : 0xff;
const ECHO = 0x8;
const OPOST = 1;
const ONLCR = isLinux ? 0x4 : 0x2;
const ICANON = isLinux ? 0x2 : 0x100;
const TIOCGWINSZ = isLinux ? 0x5413 : 0x40087468;
const TIOCSWINSZ = isLinux ? 0x5414 : 0x80087467;

// `struct termios` starts with four flag words: input, output, control and local.
const FLAG_BYTES = process.platform === 'darwin' ? 8 : 4;
const OUTPUT_FLAGS = FLAG_BYTES;
const LOCAL_FLAGS = 3 * FLAG_BYTES;

const CONTROL_KEYS = 4 * FLAG_BYTES + (isLinux ? 1 : 0);
const SIGNAL_KEYS = [
  ['SIGINT', isLinux ? 0 : 8],
  ['SIGQUIT', isLinux ? 1 : 9],
  ['SIGTSTP', 10],
] as const;

/** On the BSDs, Ctrl-O discards output and Ctrl-T writes a line into it. Either could cut a secret in two. */
const DISRUPTIVE_KEYS = isLinux ? [] : [15, 18];

/** A terminal's settings, as an opaque `struct termios`. */
export type Modes = Buffer;

export interface Pty {
  readonly master: number;
  readonly slave: number;
  readonly path: string;
}

export function openPty(): Pty {
  const flags = constants.O_RDWR | constants.O_NOCTTY;
  const master = openMaster(flags);
  setCloseOnExec(master);
  grantpt(master);
  unlockpt(master);
  const path = ptsname(master);
  const slave = openSync(path, flags);
  // Before macOS 15, this fails until the other end is open.
  setNonBlocking(master);
  return { master, slave, path };
}

export function modesOf(fd: number): Modes {
  const modes = Buffer.alloc(128);
  tcgetattr(fd, modes);
  modes.writeInt32LE(modes.readInt32LE(LOCAL_FLAGS) & ~PENDIN, LOCAL_FLAGS);
  return modes;
}

export const setModes = (fd: number, modes: Modes): void => void tcsetattr(fd, TCSANOW, modes);

export function rawModes(modes: Modes): Modes {
  const raw = Buffer.from(modes);
  cfmakeraw(raw);
  return raw;
}

export function withoutDisruptiveKeys(modes: Modes): Modes {
  const changed = Buffer.from(modes);
  for (const index of DISRUPTIVE_KEYS) changed[CONTROL_KEYS + index] = NO_KEY;
  return changed;
}

export const processesOutput = (modes: Modes): boolean => (modes[OUTPUT_FLAGS]! & OPOST) !== 0;

/** Whether it turns LF into CRLF. */
export const addsReturns = (modes: Modes): boolean => processesOutput(modes) && (modes[OUTPUT_FLAGS]! & ONLCR) !== 0;

export function withOutputProcessing(modes: Modes, on: boolean): Modes {
  const changed = Buffer.from(modes);
  changed[OUTPUT_FLAGS] = on ? modes[OUTPUT_FLAGS]! | OPOST : modes[OUTPUT_FLAGS]! & ~OPOST;
  return changed;
}

export const readsWholeLines = (modes: Modes): boolean => (modes.readUInt32LE(LOCAL_FLAGS) & ICANON) !== 0;

export const echoes = (modes: Modes): boolean => (modes.readUInt32LE(LOCAL_FLAGS) & ECHO) !== 0;

/** The signal that a key stands for in these modes, as Ctrl-C usually does. */
export function signalOfKey(modes: Modes, key: number): NodeJS.Signals | undefined {
  if (key === NO_KEY || (modes.readUInt32LE(LOCAL_FLAGS) & ISIG) === 0) return undefined;
  return SIGNAL_KEYS.find(([, index]) => modes[CONTROL_KEYS + index] === key)?.[0];
}

/**
 * Does what the key would, dropping unread input, but leaves the output alone.
 * The terminal signals its foreground group, since `kill` could not reach a program such as sudo.
 */
export function signalForeground({ master, slave }: Pty, signal: NodeJS.Signals): void {
  const modes = modesOf(slave);
  const flags = modes.readInt32LE(LOCAL_FLAGS);
  modes.writeInt32LE(flags | NOFLSH, LOCAL_FLAGS);
  // Without this flag, macOS would also discard unread output. It stays set, since the program may change modes next.
  if ((flags & NOFLSH) === 0) setModes(slave, modes);
  tcflush(slave, TCIFLUSH);
  ioctl(master, TIOCSIG, 'long', systemConstants.signals[signal]);
}

/** Returns whether that changed the size. */
export function copyWindowSize(from: number, to: number): boolean {
  const [size, before] = [Buffer.alloc(8), Buffer.alloc(8)];
  ioctl(from, TIOCGWINSZ, 'void *', size);
  ioctl(to, TIOCGWINSZ, 'void *', before);
  ioctl(to, TIOCSWINSZ, 'void *', size);
  return !size.equals(before);
}

/** Undefined unless the descriptor is this process's controlling terminal. */
export function foregroundGroupOf(fd: number): number | undefined {
  try {
    return tcgetpgrp(fd);
  } catch {
    return undefined;
  }
}

/** Whether another job has the terminal, so that touching it would stop this process. */
export function isInBackground(fd: number): boolean {
  const group = foregroundGroupOf(fd);
  return group !== undefined && group !== processGroupOf(0);
}
