// What `doctor` says of each coding agent: what is enforced, and what is only advice.
import { existsSync } from 'node:fs';
import { textAt } from '../../formats/settings-file.js';
import type { Part } from '../../integrations/agent.js';
import { AGENTS } from '../../integrations/index.js';
import type { Invocation } from '../invocation.js';
import { here, partsOf, type SetUpAgent, stateOf } from './parts.js';

export interface AgentFinding {
  readonly status: 'ok' | 'skipped' | 'warning';
  readonly detail: string;
  readonly hint?: string;
}

export function findingFor(invocation: Invocation, name: SetUpAgent, isLocked: boolean): AgentFinding {
  const { setup, whyUncovered, settingsFiles } = AGENTS[name];
  const scopes = [false, true].map((isGlobal) => {
    const parts = partsOf(invocation, name, isGlobal).filter((part) => !('isRequiredByOthers' in part));
    return { isGlobal, parts: parts.map((part) => ({ ...part, state: stateOf(part) })) };
  });
  const found = (what: Part['what']): Part | undefined =>
    scopes
      .map(({ parts }) => parts.filter((part) => part.what === what))
      .find((parts) => parts.every(({ state }) => state !== 'missing'))?.[0];
  const [skill, server, hooks] = [found('skill'), found('MCP server'), found('hooks')];
  if (!skill && !server && !hooks) {
    const wrapped = whyUncovered ? '' : `, unless it is started with \`tvault run -- ${name}\``;
    return { status: 'skipped', detail: `not set up, so nothing is enforced${wrapped}`, hint: `tvault setup ${name}` };
  }

  const outdated = scopes.find(({ parts }) => parts.some(({ state }) => state === 'outdated'));
  const settings = [
    ...(settingsFiles?.(here()) ?? []),
    ...scopes.flatMap(({ parts }) => parts.map(({ path }) => path)),
  ];
  const texts = [...new Set(settings)].flatMap((path) =>
    existsSync(path) && !path.endsWith('.env') ? textAt(path)! : [],
  );
  const obstacle = hooks ? setup!.whyHooksAreOff?.(texts, hooks.path) : 'its hooks are missing';
  const enforced = [
    ...(obstacle
      ? []
      : [setup!.enforced, '.env files and the vault cannot be read', 'no marker is written over a value']),
    ...(server ? ['the policy limits the MCP tools'] : []),
  ];
  const detail = [
    ...(obstacle ? [`Nothing is hidden, since ${obstacle}.`] : []),
    ...(isLocked && !obstacle ? ['Nothing is hidden while the vault is locked.'] : []),
    ...(outdated ? ['It was set up for another tvault, vault or project.'] : []),
    `Enforced: ${enforced.join('; ') || 'nothing'}.`,
    ...(obstacle ? [] : [`Not enforced: ${setup!.notEnforced}.`]),
    ...(skill ? ['Only advice: the skill.'] : []),
  ].join(' ');
  const again = `tvault setup ${name}${outdated?.isGlobal ? ' --global' : ''}`;
  if (outdated || !hooks) return { status: 'warning', detail, hint: again };
  if (isLocked && !obstacle) return { status: 'warning', detail, hint: 'tvault unlock' };
  return obstacle ? { status: 'warning', detail, hint: setup!.nextStep ?? 'Turn them on.' } : { status: 'ok', detail };
}
