// A tvault inside a coding agent's sandbox. It has no vault, and knows only what its run was given: see cli/guest-service.ts.
import { connect } from 'node:net';
import { errors } from '../errors.js';
import type { ReadContext } from '../operations/context.js';
import type { Result } from '../operations/gate/table.js';
import { contextInMemory } from '../operations/in-memory.js';
import type { Asking } from '../operations/links/entered.js';
import type { GivenSecret } from '../operations/use/grant.js';
import { INSIDE_SOCKET } from '../run/environment.js';
import { Peer } from '../system/peer.js';
import { DEFAULT_PROJECT, rulesOf } from '../vault/records.js';

export type GuestQuestion =
  | { readonly type: 'secrets' }
  | { readonly type: 'request'; readonly asking: Omit<Asking, 'login'>; readonly lifeMs: number }
  /** For the link that this connection asked for. */
  | { readonly type: 'wait' }
  | { readonly type: 'host'; readonly host: string };

/** It holds the process open only while it waits for an answer. */
export function connectToRun(): (question: GuestQuestion) => Promise<unknown> {
  let failure: NodeJS.ErrnoException | undefined;
  const socket = connect(INSIDE_SOCKET).on('error', (error) => (failure = error));
  const peer = new Peer<GuestQuestion, never>(socket, () => undefined);
  return async (question) => {
    socket.ref();
    try {
      return await peer.ask(question);
    } catch (error) {
      if (!failure) throw error;
      throw errors.agent_unreachable(
        `tvault cannot reach the run that it is inside (${failure.code}).`,
        "Turn off the coding agent's own sandbox, which tvault's makes needless.",
      );
    } finally {
      socket.unref();
    }
  };
}

/** The run's secrets as a vault in memory. `forUse` makes each handle a plain value, which is all that it is here. */
export async function contextInside(project: string, { forUse }: { forUse: boolean }): Promise<ReadContext> {
  const secrets = (await connectToRun()({ type: 'secrets' })) as GivenSecret[];
  const asUsed = (secret: GivenSecret): GivenSecret =>
    secret.exposure === 'brokered' ? { ...secret, ...rulesOf({}), exposure: 'plain' } : secret;
  return contextInMemory(forUse ? secrets.map(asUsed) : secrets, project);
}

export async function redactInside(json: string): Promise<Result<'hook'>> {
  const { redactToolOutput } = await import('../operations/use/tool-output.js');
  return redactToolOutput(await contextInside(DEFAULT_PROJECT, { forUse: true }), { json });
}
