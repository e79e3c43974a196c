// Loaded through NODE_OPTIONS into each Node program whose output pipe stands for a file: see run/destinations.ts.
// The program may run on any version of Node, so this uses nothing recent.
import { fstatSync } from 'fs';

type Stream = NodeJS.WriteStream & { _handle?: { setBlocking?: (isBlocking: boolean) => void } };

function writeAtOnce(name: 'stdout' | 'stderr', fd: number): void {
  if (!process.env.__vault_file_pipes?.split(',').includes(String(fstatSync(fd, { bigint: true }).ino))) return;
  // Node makes the stream on first use, and calls `setBlocking` on it itself for a terminal.
  const original = Object.getOwnPropertyDescriptor(process, name)!;
  function get(): Stream {
    const stream = original.get!.call(process) as Stream;
    stream._handle?.setBlocking?.(true);
    Object.defineProperty(process, name, original);
    return stream;
  }
  if (original.get && original.configurable) Object.defineProperty(process, name, { ...original, get });
}

try {
  writeAtOnce('stdout', 1);
  writeAtOnce('stderr', 2);
} catch {
  // The program must start, whatever it runs on.
}
