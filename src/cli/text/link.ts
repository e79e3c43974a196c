import type { Invocation } from '../invocation.js';
import { note, print } from '../output.js';

/** It is printed at once, since the command then waits. */
export function announceLink(invocation: Invocation, link: { url: string; expires_at: string; note?: string }): void {
  print(`${invocation.json ? JSON.stringify(link) : link.url}\n`);
  if (invocation.json) return;
  note(
    `Open that link, or give it to your human. It works once; waiting up to ${invocation.text('timeout') ?? '15 minutes'}.`,
  );
  if (link.note) note(link.note);
}
