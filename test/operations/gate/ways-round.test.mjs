// With only the unlock agent, what is use-only or brokered gains no recipient, is not purged, and gets no looser twin.
import { describe, expect, test } from 'vitest';
import { projectOfScope } from '../../../src/operations/projects/scope-name.ts';
import {
  base64,
  IDENTITY,
  itemsThatAre,
  KINDS,
  newVault,
  OTHER,
  outcomeOf,
  RECIPIENT,
  RUN,
  STRANGER,
  VALUE,
} from '../../support/gate.mjs';

const SCOPE = { project: projectOfScope('chat:1'), scope: { label: 'chat:1', profile: 'default' } };

describe.for([
  ['secret', 'ok'],
  ['use-only', 'approval_required'],
  ['brokered', 'approval_required'],
])('for a %s value it is %s', ([exposure, outcome]) => {
  async function holding(project = {}) {
    const vault = await newVault();
    await vault.person(...KINDS.value.store('K', VALUE, exposure));
    await vault.person('project-create', project, 'team');
    return vault;
  }

  test('to copy it into a project with a recipient', async () => {
    const { person, agent } = await holding();
    await person('share', { recipient: STRANGER }, 'team');
    expect(await outcomeOf(agent('copy', { names: ['K'], to: 'team' }))).toBe(outcome);
  });

  test('to copy it into a project whose heir has one', async () => {
    const { person, agent } = await holding();
    await person('project-create', { extends: 'team' }, 'heir');
    await person('share', { recipient: STRANGER }, 'heir');
    expect(await outcomeOf(agent('copy', { names: ['K'], to: 'team' }))).toBe(outcome);
  });

  test.for([
    ['delete', { names: ['K'] }],
    ['rename', { name: 'K', to: 'L' }],
  ])("to lay it bare to an heir's recipient by %s", async (step) => {
    const { person, agent } = await holding({ extends: 'default' });
    await person(...KINDS.value.store('K', OTHER, exposure), 'team');
    await person('share', { recipient: STRANGER }, 'team');
    expect(await outcomeOf(agent(...step, 'team'))).toBe(outcome);
  });

  test('to store it, just as protected, in a project with a recipient', async () => {
    const { person, agent } = await holding();
    await person('share', { recipient: STRANGER }, 'team');
    expect(await outcomeOf(agent(...KINDS.value.store('L', VALUE, exposure), 'team'))).toBe(outcome);
  });

  test.for([
    [
      ['delete', { names: ['K'] }],
      ['undelete', { names: ['K'] }],
    ],
    [
      ['set', { name: 'K', value: OTHER }],
      ['rollback', { name: 'K', version: 1 }],
    ],
  ])('to put it away with %j, and bring it back once there is a recipient', async ([putAway, bringBack]) => {
    const { person, agent } = await holding();
    await agent(...putAway);
    await person('share', { recipient: STRANGER });
    expect(await outcomeOf(agent(...bringBack))).toBe(outcome);
  });

  test.for([
    ['under another name', ['set', { name: 'L', value: VALUE }]],
    ['in another project', ['set', { name: 'K', value: VALUE }, 'team']],
    ['inside a URL', ['set', { name: 'URL', value: `postgres://me:${VALUE}@db` }]],
    ['by an import', ['import', { entries: [['L', VALUE]], overwrite: false }]],
    ['as a file', KINDS.file.store('F', `token: ${VALUE}`, 'secret')],
  ])('to store it again %s', async ([, step]) => {
    expect(await outcomeOf((await holding()).agent(...step))).toBe(outcome);
  });

  test.for([
    ['replaced', ['set', { name: 'K', value: OTHER }]],
    ['deleted', ['delete', { names: ['K'] }]],
  ])('to store it again after it was %s', async ([, step]) => {
    const { agent } = await holding();
    await agent(...step);
    expect(await outcomeOf(agent('set', { name: 'L', value: VALUE }))).toBe(outcome);
  });

  test('to have it from a sealed file that the vault can open, unless a command may be given it', async () => {
    const { person, agent } = await holding();
    await person('identity-new', { identities: [{ name: 'me', recipient: RECIPIENT, keys: [IDENTITY] }] });
    await person('share', { recipient: RECIPIENT });
    const content = base64((await agent('seal', { recipients: [] })).sealed);
    const opening = agent('unseal', { identity: 'me', content, file: 'it' });
    expect(await outcomeOf(opening)).toBe(exposure === 'brokered' ? outcome : 'ok');
  });
});

test('a copy to a project whose recipients have it already needs nobody', async () => {
  const { person, agent } = await newVault();
  await person(...KINDS.value.store('K', VALUE, 'brokered'));
  await person('project-create', {}, 'team');
  for (const project of ['default', 'team']) await person('share', { recipient: RECIPIENT }, project);
  expect(await outcomeOf(agent('copy', { names: ['K'], to: 'team' }))).toBe('ok');
});

test('a scope that has a recipient is not filled from a profile', async () => {
  const { person, agent } = await newVault();
  await person(...KINDS.value.store('K', VALUE, 'brokered'));
  await person('share', { recipient: RECIPIENT }, { project: SCOPE.project, scope: { label: 'chat:1' } });
  expect((await agent('seal', { recipients: [] }, SCOPE)).names).toEqual([]);
});

describe.for(itemsThatAre('use-only', 'brokered'))('a $exposure $kind', ({ exposure, steps }) => {
  test.for([false, true])('is not purged (deleted first: %s)', async (isDeleted) => {
    const { person, agent } = await newVault();
    await person(...steps.store('K', VALUE, exposure));
    if (isDeleted) await agent(...steps.remove('K'));
    expect(await outcomeOf(agent(...steps.purge('K')))).toBe('approval_required');
    expect(await outcomeOf(person(...steps.purge('K')))).toBe('ok');
  });

  test('is not purged by starting its scope afresh', async () => {
    const { person, agent } = await newVault();
    await person(...steps.store('K', VALUE, exposure), SCOPE);
    await agent('project-delete', {}, SCOPE.project);
    await agent('scope-start', {}, SCOPE);
    expect(await outcomeOf(person(...steps.purge('K'), SCOPE))).toBe('ok');
  });
});

test('an identity in the vault is never replaced', async () => {
  const { agent } = await newVault();
  const keep = (key) => agent('identity-new', { identities: [{ name: 'me', recipient: RECIPIENT, keys: [key] }] });
  await keep(IDENTITY);
  expect(await outcomeOf(keep('another'))).toBe('exists');
});

test('a brokered secret in a sealed file stays behind if it is not selected', async () => {
  const { person, agent } = await newVault();
  await person(...KINDS.value.store('K', VALUE, 'brokered'));
  await person(...KINDS.value.store('L', OTHER, 'secret'));
  await person('identity-new', { identities: [{ name: 'me', recipient: RECIPIENT, keys: [IDENTITY] }] });
  await person('share', { recipient: RECIPIENT });
  const content = base64((await agent('seal', { recipients: [] })).sealed);
  expect(await agent('unseal', { identity: 'me', content, file: 'it', only: ['L'] })).toMatchObject([{ name: 'L' }]);
});

describe('a request that no command would send', () => {
  async function withHeir() {
    const vault = await newVault();
    await vault.person(...KINDS.value.store('K', VALUE, 'brokered'));
    await vault.person('project-create', { extends: 'default' }, 'heir');
    await vault.person(...KINDS.value.store('K', OTHER, 'brokered'), 'heir');
    await vault.person('share', { recipient: STRANGER }, 'heir');
    return vault;
  }

  test('gets no right that its own policy lacks', async () => {
    const { claiming } = await withHeir();
    expect(await outcomeOf(claiming({})('project-delete', {}, 'heir'))).toBe('denied');
  });

  test('cannot hide a parent from the rules by a policy', async () => {
    const { claiming } = await withHeir();
    const attempt = claiming({ projects_deny: ['default'] })('delete', { names: ['K'] }, 'heir');
    expect(await outcomeOf(attempt)).toBe('approval_required');
  });

  test('cannot put an array in the place of a name', async () => {
    const { agent } = await withHeir();
    expect(await outcomeOf(agent('copy', { names: ['K'], to: ['heir'] }))).toBe('invalid_input');
    expect(await outcomeOf(agent('set', { name: 'L', value: VALUE }, { project: ['heir'] }))).toBe('invalid_input');
  });
});

test('invariant 10: export does not confirm one line of a brokered value', async () => {
  const { person, agent } = await newVault();
  await person(...KINDS.value.store('K', `${VALUE}\npin=4821`, 'brokered'));
  await person(...KINDS.value.store('P', '1', 'plain'));
  const replacing = { path: 'file', text: 'pin=4821' };
  expect(await outcomeOf(agent('export', { only: ['P'], format: 'github', replacing }))).toBe('exists');
});

test('narrowing a secret names the copies that allow more, and binds a sealed one', async () => {
  const { person, agent } = await newVault();
  await person(...KINDS.value.store('K', VALUE, 'brokered'));
  await person('identity-new', { identities: [{ name: 'kept', recipient: RECIPIENT, keys: [IDENTITY] }] });
  await person('share', { recipient: RECIPIENT });
  await agent('project-create', {}, 'mine');
  await agent('copy', { names: ['K'], to: 'mine' });
  const { sealed } = await agent('seal', { recipients: [] });
  expect(await person('edit', { names: ['K'], deny: ['/v1'] })).toMatchObject([{ looser_copies: ['mine/K'] }]);
  const { custody } = await agent('run-sealed', { ...RUN, identity: 'kept', content: base64(sealed), file: 'it' });
  expect([...custody.open().leases.values()][0].rules.deny).toEqual(['/v1']);
});
