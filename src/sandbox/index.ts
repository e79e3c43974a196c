// A sandbox turns a command into the one to start, with its files and its way to the broker. There is one file for each mode.
// guest.ts says what each is given, and mounts.ts decides what a guest may see.
import { realpathSync } from 'node:fs';
import { Guards } from './guards.js';
import type { Guest, Launch, Mode } from './guest.js';
import { onHost } from './host.js';

const MODES: Record<Mode, (guest: Guest) => Promise<Launch>> = {
  host: onHost,
  bwrap: async (guest) => (await import('./bwrap.js')).inBubblewrap(guest),
  image: async (guest) => (await import('./image.js')).inImage(guest),
  container: async (guest) => (await import('./container.js')).inContainer(guest),
};

/** The command as it must be started. Nothing falls back to another mode. */
export async function prepareGuest(guest: Omit<Guest, 'guards'>): Promise<Launch> {
  const guards = new Guards(guest.resident && realpathSync(guest.command.cwd ?? '.'));
  try {
    const launch = await MODES[guest.sandbox.mode]({ ...guest, guards });
    return {
      ...launch,
      afterwards() {
        guards.release();
        return launch.afterwards?.();
      },
    };
  } catch (error) {
    guards.release();
    throw error;
  }
}
