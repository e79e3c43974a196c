// Has the unlock agent hide values for a hook. It never prompts, since the terminal is the coding agent's.
import { writeFileSync } from 'node:fs';
import { Connection } from '../client/connection.js';
import { errors } from '../errors.js';
import { readBytes } from '../formats/text.js';
import type { Result } from '../operations/gate/table.js';
import { chosenProject } from '../operations/projects/current-project.js';
import { isInsideSandbox } from '../run/environment.js';

export const MAX_OUTPUT_BYTES = 128 * 1024 * 1024;

export class Redacting {
  constructor(
    readonly folder: string,
    private readonly agent: string,
  ) {}

  /** It throws `locked` if nothing can be hidden. */
  async inJson<Value>(value: Value): Promise<{ clean: Value; hidden: string[] }> {
    const { json, hidden } = await this.ask(JSON.stringify(value ?? null));
    return { clean: json === undefined ? value : (JSON.parse(json) as Value), hidden };
  }

  /** For a file that holds nothing but a tool's output. */
  async inFile(path: string): Promise<void> {
    const { clean, hidden } = await this.inJson(readBytes(path, "The tool's output", MAX_OUTPUT_BYTES).toString());
    if (hidden.length > 0) writeFileSync(path, clean);
  }

  private async ask(json: string): Promise<Result<'hook'>> {
    const { folder } = this;
    if (isInsideSandbox()) return (await import('../client/inside.js')).redactInside(json);
    const agent = await Connection.open(folder);
    if (!agent) {
      const obstacle = await (await import('../client/absence.js')).whyNoAgent(folder);
      throw obstacle ?? errors.locked('The vault is locked.', 'Run `tvault unlock` in another terminal.');
    }
    const project = process.env.TVAULT_PROJECT || chosenProject(folder).project;
    const caller = { name: { front_end: 'hook', agent: this.agent }, permissions: { rights: ['manage'] } } as const;
    return (await agent.ask({
      type: 'perform',
      request: { action: 'hook', project, input: { json } },
      caller,
    })) as Result<'hook'>;
  }
}
