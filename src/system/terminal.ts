import { constants, openSync } from 'node:fs';
import { setCloseOnExec, setNonBlocking } from './descriptors.js';
import { isLinux, libc } from './libc.js';
import { processGroupOf } from './process.js';

const openMaster = libc('int posix_openpt(int flags)');
const grantpt = libc('int grantpt(int fd)');
const unlockpt = libc('int unlockpt(int fd)');
const ptsname = libc<string>('const char *ptsname(int fd)');
const tcgetattr = libc('int tcgetattr(int fd, void *modes)');
const tcsetattr = libc('int tcsetattr(int fd, int when, void *modes)');
const cfmakeraw = libc<undefined>('void cfmakeraw(void *modes)');
const tcgetpgrp = libc('int tcgetpgrp(int fd)');
const ioctl = libc('int ioctl(int fd, unsigned long request, ...)');

export const setForegroundGroup = libc('int tcsetpgrp(int fd, int group)');

const TCSANOW = 0;
const OPOST = 1;
const ICANON = isLinux ? 0x2 : 0x100;
const TIOCGWINSZ = isLinux ? 0x5413 : 0x40087468;
const TIOCSWINSZ = isLinux ? 0x5414 : 0x80087467;

// `struct termios` starts with four flag words: input, output, control and local.
const FLAG_BYTES = process.platform === 'darwin' ? 8 : 4;
const OUTPUT_FLAGS = FLAG_BYTES;
const LOCAL_FLAGS = 3 * FLAG_BYTES;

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
  setNonBlocking(master);
  grantpt(master);
  unlockpt(master);
  const path = ptsname(master);
  return { master, slave: openSync(path, flags), path };
}

export function modesOf(fd: number): Modes {
  const modes = Buffer.alloc(128);
  tcgetattr(fd, modes);
  return modes;
}

export const setModes = (fd: number, modes: Modes): void => void tcsetattr(fd, TCSANOW, modes);

export function rawModes(modes: Modes): Modes {
  const raw = Buffer.from(modes);
  cfmakeraw(raw);
  return raw;
}

export const processesOutput = (modes: Modes): boolean => (modes[OUTPUT_FLAGS]! & OPOST) !== 0;

export function withOutputProcessing(modes: Modes, on: boolean): Modes {
  const changed = Buffer.from(modes);
  changed[OUTPUT_FLAGS] = on ? modes[OUTPUT_FLAGS]! | OPOST : modes[OUTPUT_FLAGS]! & ~OPOST;
  return changed;
}

export const readsWholeLines = (modes: Modes): boolean => (modes.readUInt32LE(LOCAL_FLAGS) & ICANON) !== 0;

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
