import { errors } from '../../errors.js';
import { parseDuration } from '../../formats/time.js';
import type { Asking } from '../../operations/links/entered.js';
import { LINK_LIFE_MS } from '../../web/contract.js';
import type { Address } from '../../web/server.js';
import type { Invocation } from '../invocation.js';

export function linkAddressOf(invocation: Invocation): Address {
  const port = invocation.text('port') ?? (process.env.TVAULT_LINK_PORT || undefined);
  return {
    port: port === undefined ? undefined : invocation.port('port', port),
    url: invocation.text('url') ?? (process.env.TVAULT_LINK_URL || undefined),
  };
}

export function lifeOf(invocation: Invocation): number {
  const lifeMs = invocation.has('timeout') ? parseDuration(invocation.text('timeout')!, '--timeout') : LINK_LIFE_MS;
  if (lifeMs > LINK_LIFE_MS) throw errors.usage('A link lasts at most 15 minutes.', 'Leave out --timeout.');
  return lifeMs;
}

export const askingOf = (invocation: Invocation, names: readonly string[] = requestedNames(invocation)): Asking => ({
  names,
  why: invocation.text('description'),
  hosts: invocation.givenList('host'),
});

export function requestedNames({ args }: Invocation): string[] {
  if (args.length === 0) throw errors.usage('Name the secret to ask for.', 'tvault request NAME -d WHY');
  return [...new Set(args)];
}
