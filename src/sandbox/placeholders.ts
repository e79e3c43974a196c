import { closeSync } from 'node:fs';
import { tryLock } from '../system/descriptors.js';

/** Each sandbox holds a shared lock on the placeholders that it uses, and the last one removes them. One that stays does no harm. */
export function releasePlaceholders(held: Map<string, number>, remove: (path: string) => void): void {
  for (const [path, fd] of held) {
    try {
      if (tryLock(fd)) remove(path);
    } catch {
      // It is a folder of the user's with something in it, or the guest has changed a folder's mode.
    }
    closeSync(fd);
  }
  held.clear();
}
