import { inBubblewrap } from './bwrap.js';
import { inContainer } from './container.js';
import type { Guest, Launch, Mode } from './guest.js';
import { onHost } from './host.js';
import { inImage } from './image.js';

const MODES: Record<Mode, (guest: Guest) => Promise<Launch>> = {
  host: onHost,
  bwrap: inBubblewrap,
  image: inImage,
  container: inContainer,
};

/** The command as it must be started. Nothing falls back to another mode. */
export const prepareGuest = (guest: Guest): Promise<Launch> => MODES[guest.sandbox.mode](guest);
