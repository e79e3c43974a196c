// What a child needs besides variables. Each part is loaded only by a run that needs it.
import type { Command } from '../run/child.js';
import { Scratch, sweepScratch } from '../system/scratch.js';
import type { Brokering, BrokerSettings, VaultLink } from './brokering.js';
import type { Grant } from './use.js';

export interface Provisions {
  readonly broker: BrokerSettings;
  readonly link?: VaultLink;
}

/** Calls `run` with the command as it must be started, and clears everything away afterwards. */
export async function withProvisions<Result>(
  command: Command,
  grant: Grant,
  provisions: Provisions,
  run: (command: Command) => Promise<Result>,
): Promise<Result> {
  sweepScratch();
  if (grant.handles.length === 0 && !provisions.broker.listed) return run(command);
  const scratch = new Scratch();
  let brokering: Brokering | undefined;
  try {
    brokering = new (await import('./brokering.js')).Brokering(provisions.broker, provisions.link);
    for (const [id, lease] of grant.handles) brokering.handles.add(id, brokering.hold(lease), provisions.broker.limits);
    const environment = new Map(command.environment);
    const routing = brokering.variablesFor(await brokering.listen(), environment, scratch.path);
    return await run({ ...command, environment: [...new Map([...environment, ...routing])] });
  } finally {
    brokering?.close();
    scratch.remove();
  }
}
