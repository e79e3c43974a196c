// A real vault and its gate in the test's own process, for rules that need no command line.
import { readFileSync, writeFileSync } from 'node:fs';
import { decryptWith, newIdentity, recipientOf } from '../../src/formats/age.ts';
import { ALL_PERMISSIONS, permissionsUnder } from '../../src/operations/gate/caller.ts';
import { Gate } from '../../src/operations/gate/index.ts';
import { createVault } from '../../src/operations/lifecycle.ts';
import { VAULT_PAGE, visitorFor } from '../../src/web/callers.ts';
import { ALLOW_ALL } from './policy.mjs';
import { CHEAP, Home, PASSPHRASE } from './tvault.mjs';

export const VALUE = 'dummy_Zq7Lw2Rk9Tb4Xn6Vc1Hm';
export const OTHER = 'dummy_Fy3Pd8Js5Ga0Ue7Ko2Wi';
export const HOSTS = ['api.example.test'];
export const IDENTITY = await newIdentity();
export const RECIPIENT = await recipientOf(IDENTITY);
export const STRANGER = 'age1qhtaq3dqfxn83v2x264sgklku4qydgjdecld9y8yynurp5u2scwsk6lwc5';
export const RUN = { redact: true, mode: 'host', program: 'true', argv: ['true'], settings: [], allowedProjects: [] };

export const OWNER = { name: { front_end: 'test' }, permissions: ALL_PERMISSIONS };
const CODING_AGENT = {
  name: { front_end: 'test', agent: 'coder' },
  workingFolder: '/work',
  permissions: { rights: ALL_PERMISSIONS.rights.filter((right) => right !== 'see') },
};
export const modelUnder = (policy) => ({
  name: { front_end: 'mcp' },
  permissions: permissionsUnder({ ...ALLOW_ALL, ...policy }),
});

/** What an operation gave, with its leases, and with a sealed file opened as its recipient would. */
export const textOf = (result) =>
  result.sealed
    ? decryptWith([IDENTITY], Buffer.from(result.sealed), 'it')
    : JSON.stringify([result, ...(result.custody?.open().leases ?? [])]);

export const base64 = (text) => Buffer.from(text).toString('base64');

/** What `set` and `edit` take for an exposure. */
export const protection = (exposure) => (exposure === 'brokered' ? { hosts: HOSTS } : { exposure });

/** The same steps for the two kinds of item, each as an operation and its input. A file cannot be brokered. */
export const KINDS = {
  value: {
    exposures: ['plain', 'secret', 'use-only', 'brokered'],
    store: (name, value, exposure, more) => ['set', { name, value, ...protection(exposure), ...more }],
    get: (name, version) => ['get', { name, version }],
    remove: (name) => ['delete', { names: [name] }],
    purge: (name) => ['purge', { names: [name] }],
    rollBack: (name, version) => ['rollback', { name, version }],
    give: (name, more) => ['run', { ...RUN, only: [name], ...more }],
  },
  file: {
    exposures: ['plain', 'secret', 'use-only'],
    store: (name, value, exposure, more) => [
      'file-add',
      { name, content: base64(value), variable: `${name}_PATH`, exposure, ...more },
    ],
    get: (name, version) => ['file-get', { name, version }],
    remove: (name) => ['file-remove', { name, purge: false }],
    purge: (name) => ['file-remove', { name, purge: true }],
    rollBack: (name, version) => ['file-rollback', { name, version }],
    give: (name, more) => ['run', { ...RUN, files: [name], ...more }],
  },
};

/** Every kind with each of these exposures that it can have. */
export const itemsThatAre = (...exposures) =>
  Object.entries(KINDS).flatMap(([kind, steps]) =>
    steps.exposures.filter((each) => exposures.includes(each)).map((exposure) => ({ kind, exposure, steps })),
  );

/** `ok`, or the code of the refusal. */
export const outcomeOf = (attempt) =>
  attempt.then(
    () => 'ok',
    ({ code }) => code,
  );

export const errorOf = (attempt) =>
  attempt.then(
    () => undefined,
    (error) => error,
  );

/** The vault file that each function has filled, so that hundreds of cases can start from a copy. */
const filled = new Map();

/** Each caller is a function of an operation, its input, and a project or the rest of a request. */
export async function newVault({ like: fill } = {}) {
  const { folder, vaultFile } = new Home();
  const name = { front_end: 'test' };
  await createVault(folder, PASSPHRASE, name, CHEAP);
  if (filled.has(fill)) writeFileSync(vaultFile, filled.get(fill));
  const withPassphrase = await Gate.unlock(folder, PASSPHRASE, name);
  const withoutPassphrase = await withPassphrase.delegate(name);
  const vault = { folder, gate: withPassphrase, fetched: [] };
  async function fetch(references) {
    vault.fetched.push(...references.map((reference) => reference.name));
    return references.map(({ uri }) => [uri, OTHER]);
  }
  const through =
    (gate, caller) =>
    (action, input = {}, where = 'default') =>
      gate.perform({ action, input, ...(typeof where === 'string' ? { project: where } : where) }, caller, fetch);
  Object.assign(vault, {
    person: through(withPassphrase, OWNER),
    agent: through(withoutPassphrase, OWNER),
    codingAgent: through(withoutPassphrase, CODING_AGENT),
    claiming: (policy) =>
      through(withoutPassphrase, {
        ...OWNER,
        permissions: { ...ALL_PERMISSIONS, policy: { ...ALLOW_ALL, ...policy } },
      }),
    approvals: withoutPassphrase.approvals,
    // The rest have a gate with the passphrase, which must give them nothing more.
    model: (policy) => through(withPassphrase, modelUnder(policy)),
    page: through(withPassphrase, VAULT_PAGE),
    visitor: (asker = OWNER) => through(withPassphrase, visitorFor(asker)),
    stranger: through(withPassphrase, { name: { front_end: 'cli' } }),
    log: () => readFileSync(`${folder}/audit.jsonl`, 'utf8').trim().split('\n').map(JSON.parse),
  });
  if (fill && !filled.has(fill)) {
    await fill(vault);
    filled.set(fill, readFileSync(vaultFile));
  }
  return vault;
}
