// Whoever is on a page is never a person to the gate, and can reach no operation that returns a value.
import type { Caller } from '../operations/gate/caller.js';

export const VAULT_PAGE: Caller = {
  name: { front_end: 'web' },
  permissions: { rights: ['names', 'write', 'organize'] },
};

/** Whoever has a link can store what its asker could, and replace what the asker must keep: the page says so first. */
export const visitorFor = ({ name, permissions }: Caller): Caller => ({
  name: { ...name, front_end: 'web' },
  permissions: {
    policy: permissions?.policy && { ...permissions.policy, secrets_keep: [] },
    rights: permissions?.rights.filter((right) => right === 'write') ?? [],
  },
});
