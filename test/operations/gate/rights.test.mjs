// Who may ask for which operation at all.
import { describe, expect, test } from 'vitest';
import { encryptTo } from '../../../src/formats/age.ts';
import { encodeSealed } from '../../../src/formats/sealed.ts';
import { OPERATIONS } from '../../../src/operations/gate/table.ts';
import {
  base64,
  HOSTS,
  IDENTITY,
  modelUnder,
  newVault,
  OTHER,
  outcomeOf,
  RECIPIENT,
  RUN,
  VALUE,
} from '../../support/gate.mjs';

const client = { client_id: 'id' };
const sealed = { identity: 'kept', content: base64(await encryptTo([RECIPIENT], encodeSealed([]))), file: 'it' };
const syncing = [{ path: 'team.yaml', self: { recipient: RECIPIENT, label: 'me' } }, 'other'];
const imported = { entries: [['NEW', OTHER]], overwrite: false, useOnly: false };

/** A request that succeeds for a person, and the project that it is for if not the default. */
const REQUESTS = {
  set: [{ name: 'NEW', value: OTHER }],
  generate: [{ name: 'NEW', length: 32, charset: 'hex' }],
  edit: [{ names: ['KEY'], description: 'text' }],
  protect: [{ names: [] }],
  'protect-dry-run': [{ names: [] }],
  delete: [{ names: ['KEY'] }],
  purge: [{ names: ['KEY'] }],
  rename: [{ name: 'KEY', to: 'NEW' }],
  undelete: [{ names: ['DELETED'] }],
  rollback: [{ name: 'KEY', version: 1 }],
  copy: [{ names: ['KEY'], to: 'other' }],
  import: [imported],
  'import-dry-run': [imported],
  'project-create': [{}, 'new'],
  'project-delete': [{}, 'other'],
  'project-diff': [{ other: 'other' }],
  'file-add': [{ name: 'new', content: base64(OTHER) }],
  'file-remove': [{ name: 'file', purge: false }],
  'file-rollback': [{ name: 'file', version: 1 }],
  'file-get': [{ name: 'file' }],
  link: [{ names: ['NEW'] }],
  enter: [{ values: [['NEW', OTHER]], exposure: 'secret', seen: '' }],
  login: [{}],
  'login-configure': [{ provider: 'github', settings: client }],
  'scope-start': [{}],
  share: [{ recipient: 'age1another' }],
  unshare: [{ recipient: RECIPIENT }],
  seal: [{ only: ['KEY'], recipients: [] }],
  sync: syncing,
  'sync-dry-run': syncing,
  unseal: [sealed],
  'run-sealed': [{ ...RUN, ...sealed }],
  'identity-new': [{ identities: [{ name: 'new', recipient: RECIPIENT, keys: [IDENTITY] }] }],
  'identity-export': [{ identity: 'kept' }],
  diff: [{ entries: [] }],
  get: [{ name: 'KEY' }],
  env: [{ format: 'json' }],
  export: [{ only: ['KEY'], format: 'json' }],
  run: [RUN],
  lease: [{}],
  'http-request': [{ names: ['BROKERED'] }],
  review: [{ everywhere: false }],
  sources: [{ everywhere: false }],
  redact: [{}],
  verify: [{}],
  hook: [{ json: JSON.stringify(VALUE) }],
  scan: [{ everywhere: false }],
};

const ALL = Object.keys(REQUESTS);
const WRITES = ['set', 'generate', 'delete', 'rollback', 'import', 'import-dry-run', 'link', 'enter'];
const EXPORTS = ['export', 'seal'];
const model = (policy) => (vault) => vault.model(policy);
const READ_ONLY = { access_mode: 'read-only', max_reads_per_session: 0 };

const CALLERS = [
  ['a person', (vault) => vault.person, ALL],
  [
    'the unlock agent',
    (vault) => vault.agent,
    ALL.filter((action) => !['share', 'sync', 'identity-export'].includes(action)),
  ],
  ['a caller that was given no permission', (vault) => vault.stranger, []],
  ['the vault page', (vault) => vault.page, [...WRITES, 'edit', 'undelete']],
  ['whoever has a link', (vault) => vault.visitor(), WRITES],
  [
    'a model with every right',
    model({ allow_http: true }),
    [...WRITES, ...EXPORTS, 'get', 'run', 'lease', 'http-request'],
  ],
  ['a model that may only read names', model(READ_ONLY), []],
  ['a model with reads', model({ access_mode: 'read-only' }), ['get']],
  ['a model with allow_http', model({ ...READ_ONLY, allow_http: true }), ['lease', 'http-request']],
  ['a model that may write', model({ ...READ_ONLY, access_mode: 'read-write' }), [...WRITES, ...EXPORTS]],
  ['a model without allow_exec', model({ allow_exec: false }), [...WRITES, ...EXPORTS, 'get']],
  ['a model with no allowed command', model({ commands_allow: [] }), [...WRITES, ...EXPORTS, 'get']],
  ['a model whose keys are all use-only', model({ secrets_use_only: ['*'] }), [...WRITES, 'run', 'lease']],
  ['a model with no allowed key', model({ secrets_allow: [], allow_http: true }), ['run', 'lease']],
  ['a model whose keys are all denied', model({ secrets_deny: ['*'], allow_http: true }), ['run', 'lease']],
  ['a model in a denied project', model({ projects_deny: ['default'], allow_http: true }), []],
  ['a model in a project that is not listed', model({ projects_allow: ['other'], allow_http: true }), []],
];

test('every operation has a request here', () => {
  expect(ALL.toSorted()).toEqual(Object.keys(OPERATIONS).sort());
});

describe.for(CALLERS)('%s', ([, callerIn, allowed]) => {
  test.for(ALL.map((action) => [allowed.includes(action) ? 'may' : 'may not', action]))(
    '%s %s',
    async ([may, action]) => {
      const vault = await newVault({ like: stocked });
      const outcome = await outcomeOf(callerIn(vault)(action, ...REQUESTS[action]));
      expect(outcome).toMatch(may === 'may' ? /^ok$/ : /^(?:denied|passphrase_required|approval_required)$/);
      expect(vault.log().at(-1), 'invariant 7').toMatchObject({ action, outcome });
    },
  );
});

async function stocked({ person }) {
  await person('project-create', {}, 'other');
  for (const name of ['KEY', 'DELETED']) await person('set', { name, value: VALUE });
  await person('set', { name: 'BROKERED', value: `${VALUE}b`, hosts: HOSTS });
  await person('delete', { names: ['DELETED'] });
  await person('file-add', { name: 'file', content: base64(VALUE) });
  await person('share', { recipient: RECIPIENT });
  await person('identity-new', { identities: [{ name: 'kept', recipient: RECIPIENT, keys: [IDENTITY] }] });
}

test.for([{ secrets_allow: [] }, { secrets_deny: ['*'] }])('%j leaves no right over keys', (policy) => {
  expect(modelUnder({ ...policy, allow_http: true }).permissions.rights).toEqual(['metadata', 'exec', 'lease']);
});

test('a dry run of sync, which takes no person, gives no file', async () => {
  const vault = await newVault({ like: stocked });
  expect(await vault.agent('sync-dry-run', ...syncing)).toMatchObject({ text: '', file_changed: true });
});

test('the unlock agent alone is given no credential file by opening a team file', async () => {
  const vault = await newVault({ like: stocked });
  await vault.person('set', { name: 'A', value: OTHER }, 'other');
  await vault.person('file-add', { name: 'file', content: base64(OTHER) }, 'other');
  const { text } = await vault.person('sync', ...syncing);
  const given = await vault.agent('unseal', { ...sealed, content: base64(text) });
  expect(given.map(({ name }) => name)).toEqual(['A']);
});
