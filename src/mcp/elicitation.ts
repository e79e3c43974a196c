// Asks the client to show its user a link, where it can.
import {
  type ClientCapabilities,
  inputRequired,
  type InputRequiredResult,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { randomUUID } from 'node:crypto';

const MESSAGE = 'Enter the secret on this page. It goes into your vault, and the model does not see it.';
const PATIENCE_MS = 15 * 60_000;

/** From 2026-07-28 on, that takes the place of the result, and the client then calls again with it as the state. */
export function askToOpen(
  server: Server,
  { mcpReq }: ServerContext,
  result: { url: string },
): InputRequiredResult | undefined {
  const declared = (mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined)?.[
    'io.modelcontextprotocol/clientCapabilities'
  ];
  if (!(declared ?? server.getClientCapabilities())?.elicitation?.url) return undefined;
  const request = { url: result.url, message: MESSAGE };
  if (declared)
    return inputRequired({
      inputRequests: { link: inputRequired.elicitUrl(request) },
      requestState: JSON.stringify(result),
    });
  // Not awaited: the link is in the result too, whatever the user answers.
  server
    .elicitInput({ ...request, mode: 'url', elicitationId: randomUUID() }, { timeout: PATIENCE_MS })
    .catch(() => undefined);
  return undefined;
}

/** The result that an earlier call put aside. It goes back to the client that sent it, and grants nothing. */
export function resultPutAside({ mcpReq }: ServerContext): object | undefined {
  const state = mcpReq.requestState<string>();
  return state === undefined ? undefined : (JSON.parse(state) as object);
}
