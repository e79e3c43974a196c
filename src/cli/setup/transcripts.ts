import type { Place } from '../../integrations/agent.js';
import { AGENTS } from '../../integrations/index.js';
import { lastingHomes } from '../../sandbox/lasting-home.js';
import { existingRealPaths, isInside } from '../../system/files.js';
import { pathsMatching } from '../../system/globs.js';
import { here } from './parts.js';

const savedIn = (place: Place): string[] =>
  pathsMatching(
    Object.values(AGENTS).flatMap(({ transcripts }) => transcripts?.(place) ?? []),
    place,
  ).map(({ path }) => path);

/** Where the coding agents have saved conversations, on the host and in their sandboxes. */
export function transcriptPaths(): string[] {
  // A guest could have left a link to anything.
  const ofGuests = lastingHomes().flatMap((home) =>
    existingRealPaths(savedIn({ home, folder: home, environment: new Map() })).filter((path) => isInside(home, path)),
  );
  return [...savedIn(here()), ...ofGuests];
}
