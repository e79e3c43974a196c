import { closeSync, constants, fstatSync, openSync, readSync, readdirSync, readlinkSync, writeSync } from 'node:fs';
import { errnoOf } from '../errors.js';
import { libc, libcInBackground } from './libc.js';
import { isLinux, isWindows } from './platform.js';

const pipe = libc('int pipe(int *ends)');
const fcntl = libc('int fcntl(int fd, int command, ...)');
const dup2 = libc('int dup2(int fd, int to)');
const poll = libcInBackground('int poll(void *fds, unsigned long count, int milliseconds)');
const pollNow = libc('int poll(void *fds, unsigned long count, int milliseconds)');
const flock = libc('int flock(int fd, int operation)');
const memfdCreate = libc('int memfd_create(const char *name, int flags)');

const F_DUPFD = 0;
const F_SETFD = 2;
const F_SETFL = 4;
const F_GETPATH = 50;
const F_SETPIPE_SZ = 1031;
const FD_CLOEXEC = 1;
const MFD_CLOEXEC = 1;
/** libuv's flag for a file that nobody else may open. */
const UV_FS_O_EXLOCK = 0x10000000;
const POLLIN = 0x01;
const POLLOUT = 0x04;
const POLLERR = 0x08;
const POLLHUP = 0x10;
const LOCK_SH = 1;
const LOCK_EX = 2;
const LOCK_NB = 4;

export const setCloseOnExec = (fd: number): void => void fcntl(fd, F_SETFD, 'int', FD_CLOEXEC);

export const setNonBlocking = (fd: number): void => void fcntl(fd, F_SETFL, 'int', constants.O_NONBLOCK);

export const setBlocking = (fd: number): void => void fcntl(fd, F_SETFL, 'int', 0);

/** A copy, numbered `least` or higher, that no child inherits. */
export function duplicate(fd: number, least: number): number {
  const copy = fcntl(fd, F_DUPFD, 'int', least);
  setCloseOnExec(copy);
  return copy;
}

/** Lets go of what a descriptor leads to, but keeps its number from being used again. */
export function letGo(fd: number): void {
  const nothing = openSync('/dev/null', 'r+');
  dup2(nothing, fd);
  if (fd > 2) setCloseOnExec(fd);
  closeSync(nothing);
}

/** Waits until the other end of one of these pipes has been closed, or the time is up, and says which. */
export async function hungUpAmong(fds: readonly number[], milliseconds: number): Promise<boolean[]> {
  // Each `struct pollfd` is a descriptor, then the events asked for and those that came, in 16 bits each.
  const entries = Int32Array.from(fds.flatMap((fd) => [fd, POLLHUP]));
  await poll(entries, fds.length, milliseconds);
  return fds.map((_, index) => ((entries[2 * index + 1]! >> 16) & (POLLERR | POLLHUP)) !== 0);
}

/** Blocks until a read or a write would do something. It returns false if the time is up first. */
export function becomesReady(fd: number, to: 'read' | 'write', milliseconds: number): boolean {
  for (;;) {
    try {
      return pollNow(Int32Array.of(fd, to === 'read' ? POLLIN : POLLOUT), 1, milliseconds) > 0;
    } catch (error) {
      if (errnoOf(error) !== 'EINTR') throw error;
    }
  }
}

/** A real pipe. Node's own are socket pairs, which a child cannot reopen as /dev/stdout. */
export function openPipe(): { reader: number; writer: number } {
  const ends = new Int32Array(2);
  pipe(ends);
  ends.forEach(setCloseOnExec);
  return { reader: ends[0]!, writer: ends[1]! };
}

/** Asks for a larger buffer, where the system has such a thing. */
export function growPipe(fd: number, bytes: number): void {
  try {
    if (isLinux) fcntl(fd, F_SETPIPE_SZ, 'int', bytes);
  } catch {
    // The user's quota is spent; the pipe still works.
  }
}

/** Takes a lock that the kernel frees when the descriptor closes, however the process ends. */
export function tryLock(fd: number): boolean {
  try {
    flock(fd, LOCK_EX | LOCK_NB);
    return true;
  } catch (error) {
    if (errnoOf(error) === 'EAGAIN') return false;
    throw error;
  }
}

/** Opens a file, making it if need be, with that lock on it. Undefined if another process has the lock. */
export function tryOpenLocked(path: string): number | undefined {
  try {
    const fd = openSync(path, constants.O_WRONLY | constants.O_CREAT | (isWindows ? UV_FS_O_EXLOCK : 0), 0o600);
    return isWindows || tryLock(fd) ? fd : void closeSync(fd);
  } catch (error) {
    if (isWindows && errnoOf(error) === 'EBUSY') return undefined;
    throw error;
  }
}

/** A lock that any number can hold, and that keeps `tryLock` from succeeding. */
export const shareLock = (fd: number): void => void flock(fd, LOCK_SH);

/** On Linux, keeps every descriptor past stderr from children. Node sees to that only for the lowest ones. */
export function withholdDescriptors(): void {
  for (const name of readdirSync('/proc/self/fd')) {
    try {
      if (Number(name) > 2) setCloseOnExec(Number(name));
    } catch {
      // That was the listing's own.
    }
  }
}

/** On Linux, a file that has no path and never reaches a disk, ready to be read from its start. */
export function memoryFile(data: string | Buffer): number {
  const fd = memfdCreate('tvault', MFD_CLOEXEC);
  const bytes = Buffer.from(data);
  for (let at = 0; at < bytes.length;) at += writeSync(fd, bytes, at, bytes.length - at, at);
  return fd;
}

export function readMemoryFile(fd: number): string {
  const bytes = Buffer.alloc(fstatSync(fd).size);
  return bytes.toString('utf8', 0, readSync(fd, bytes, 0, bytes.length, 0));
}

/** It throws for what is not a file, such as a pipe. */
export function pathOfFile(fd: number): string {
  if (!fstatSync(fd).isFile()) throw new Error('It is not a file.');
  if (process.platform !== 'darwin') return readlinkSync(`/proc/self/fd/${fd}`);
  const path = Buffer.alloc(1024);
  fcntl(fd, F_GETPATH, 'void *', path);
  return path.toString('utf8', 0, path.indexOf(0));
}
