// Refreshes a login's token. Many providers end a login whose refresh token is used twice, so one process at a time does it.
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkLog } from '../../audit/log.js';
import type { WayOut } from '../../broker/http/way-out.js';
import { errors } from '../../errors.js';
import { tryOpenLocked } from '../../system/descriptors.js';
import { refreshTokens } from '../../login/index.js';
import type { Context } from '../context.js';
import { refreshFor, storeRefreshed } from '../links/logins.js';

/** Longer than a provider is given to answer. */
const PATIENCE_MS = 35_000;
const POLL_MS = 20;

export interface Refresher {
  readonly folder: string;
  readonly wayOut?: WayOut;
  /** The vault as it is now. */
  read(): Context;
  write(act: (context: Context) => void): Promise<unknown>;
}

export async function refreshLogin(id: string, vault: Refresher): Promise<void> {
  const lock = await lockAt(join(vault.folder, 'refresh.lock'));
  try {
    const due = refreshFor(vault.read(), id);
    if (!due) return;
    // A new refresh token that could not be stored would be lost.
    checkLog(vault.folder);
    const tokens = await refreshTokens(due.client, due.refresh_token, vault.wayOut);
    await vault.write((context) => storeRefreshed(context, id, tokens));
  } finally {
    closeSync(lock);
  }
}

async function lockAt(path: string): Promise<number> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const lock = tryOpenLocked(path);
    if (lock !== undefined) return lock;
  }
  throw errors.busy('Another tvault is still refreshing it.', 'Try again.');
}
