import { errnoOf } from '../../errors.js';
import { compilePatterns } from '../../redact/forms.js';
import { RedactedOutput } from '../../run/output.js';
import type { Invocation } from '../invocation.js';
import { note } from '../output.js';
import { passphrasesToHide } from '../passphrase.js';
import { unlock } from '../unlock.js';

export async function redact(invocation: Invocation): Promise<void> {
  const gate = await unlock(invocation);
  const secrets = [...(await gate.perform('redact', invocation.project, {})), ...passphrasesToHide(invocation)];
  const output = new RedactedOutput(1, () => compilePatterns(secrets));
  for await (const chunk of process.stdin) {
    await output.write(chunk as Buffer);
    if (output.failure) break;
  }
  await output.end(true);
  if (output.failure && errnoOf(output.failure) !== 'EPIPE') throw output.failure as Error;
  if (output.redactor?.binary && output.redactor.hidden.size > 0) {
    note(`tvault: replaced ${[...output.redactor.hidden].join(', ')} in binary data, which may no longer be valid.`);
  }
}
