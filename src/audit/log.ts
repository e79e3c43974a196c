// The audit log is one line of JSON for each use, change and refusal. This file appends to it and reads it backwards.
// record.ts is how the rest writes an entry, and usage.ts counts uses from it.
import { closeSync, fdatasyncSync, fstatSync, openSync, readSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { adviceOnWriting, errors, reasonOf } from '../errors.js';

const BLOCK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

/** What the log calls a caller. It says nothing of what that caller may do. */
export interface CallerName {
  readonly front_end: string;
  /** The program behind the front end. */
  readonly client?: string;
  /** The coding agent that it works for. */
  readonly agent?: string;
  /** The id of the run that this is, or is inside. */
  readonly run?: string;
}

/** One line of the log. It never holds a value. */
export interface Entry extends CallerName {
  readonly time: string;
  readonly action: string;
  readonly project?: string;
  /** A secret of another project, such as an inherited one, is written PROJECT/NAME. */
  readonly names: readonly string[];
  /** Credential files. One of another project is written PROJECT:NAME. */
  readonly files?: readonly string[];
  /** How the vault was unlocked. */
  readonly via?: 'passphrase' | 'agent';
  readonly program?: string;
  /** The id of the approval that this asked for, decided or used. */
  readonly approval?: string;
  /** For a request through the broker. The path has no query. */
  readonly handles?: readonly string[];
  readonly method?: string;
  readonly host?: string;
  readonly path?: string;
  readonly status?: number;
  /** Where a handle stayed a handle, for want of that --in. */
  readonly missing_in?: readonly string[];
  /** The secrets that were caught in the response. */
  readonly echoed?: readonly string[];
  /** The secrets that were first taken out of what a run sent to a model. */
  readonly hidden?: readonly string[];
  /** `ok`, or the code of the error. */
  readonly outcome: string;
}

/** TVAULT_AUDIT_LOG is for a vault in a folder that cannot be written. It is resolved before a server changes folder. */
const elsewhere = process.env.TVAULT_AUDIT_LOG ? resolve(process.env.TVAULT_AUDIT_LOG) : undefined;

export const logPath = (folder: string): string => elsewhere ?? join(folder, 'audit.jsonl');

/** One appending write, so that writers need no lock. Returns whether the log has grown into a new block. */
export function append(folder: string, entry: Entry, { durably = false } = {}): boolean {
  return withLog(folder, (fd, size) => {
    // A full disk can have left half a line.
    const isTorn = size > 0 && readAt(fd, size - 1, 1)[0] !== NEWLINE;
    const line = `${isTorn ? '\n' : ''}${JSON.stringify(entry)}\n`;
    writeFileSync(fd, line);
    if (durably) fdatasyncSync(fd);
    return (size % BLOCK_BYTES) + line.length >= BLOCK_BYTES;
  });
}

/** Throws unless the log can be opened for writing. Returns its size. */
export const checkLog = (folder: string): number => withLog(folder, (_fd, size) => size);

function withLog<Result>(folder: string, use: (fd: number, size: number) => Result): Result {
  const path = logPath(folder);
  let fd: number | undefined;
  let reason = 'it is not a regular file';
  let advice = 'Move that file aside';
  try {
    const stats = fstatSync((fd = openSync(path, 'a+', 0o600)));
    if (stats.isFile()) return use(fd, stats.size);
  } catch (error) {
    reason = reasonOf(error);
    advice = adviceOnWriting(error);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
  const hint = `${advice}, or set TVAULT_AUDIT_LOG to a file that you can write. A backup still works.`;
  throw errors.audit_failed(`Cannot write the audit log ${path}: ${reason}.`, hint);
}

export interface Extent {
  /** Tells the file from one that took its place. */
  readonly id: string;
  readonly size: number;
}

export function extentOf(folder: string): Extent {
  const stats = statSync(logPath(folder), { throwIfNoEntry: false });
  return stats?.isFile() ? { id: `${stats.ino}-${stats.birthtimeMs}`, size: stats.size } : { id: '', size: 0 };
}

/** The entries between two offsets, newest first. A line that is not an entry is passed over. */
export function* readBackward(folder: string, from = 0, to = extentOf(folder).size): Generator<Entry> {
  if (to <= from) return;
  const fd = openSync(logPath(folder), 'r');
  try {
    let unfinished = Buffer.alloc(0);
    for (let end = to; end > from; end -= BLOCK_BYTES) {
      const start = Math.max(from, end - BLOCK_BYTES);
      const bytes = Buffer.concat([readAt(fd, start, end - start), unfinished]);
      const firstLine = start === from ? 0 : bytes.indexOf(NEWLINE) + 1 || bytes.length;
      unfinished = bytes.subarray(0, firstLine);
      for (const line of bytes.toString('utf8', firstLine).split('\n').reverse()) {
        const entry = parseEntry(line);
        if (entry) yield entry;
      }
    }
  } finally {
    closeSync(fd);
  }
}

function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(fd, buffer, 0, length, position));
}

function parseEntry(line: string): Entry | undefined {
  try {
    const entry = line === '' ? undefined : (JSON.parse(line) as Entry);
    return typeof entry?.time === 'string' && Array.isArray(entry.names) ? entry : undefined;
  } catch {
    return undefined;
  }
}
