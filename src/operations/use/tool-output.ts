// For a coding agent's hook. The search runs here, beside the tables, so that a hook's own process has little to load.
import { redactJson } from '../../redact/json.js';
import { DEFAULT_PROJECT } from '../../vault/records.js';
import type { ReadContext } from '../context.js';
import { hiddenFromHook, patternsOf } from './hiding.js';

/** It returns no JSON if that holds no value. */
export function redactToolOutput(
  context: ReadContext,
  { json }: { json: string },
): { json?: string; hidden: string[] } {
  const project = context.contents.project(context.project) ? context.project : DEFAULT_PROJECT;
  const { bytes, hidden } = redactJson(Buffer.from(String(json)), patternsOf(hiddenFromHook({ ...context, project })));
  for (const name of hidden) context.touch(context.project, name);
  return { json: hidden.size > 0 ? bytes.toString() : undefined, hidden: [...hidden] };
}
