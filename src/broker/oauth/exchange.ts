// OAuth. A command that trades a brokered secret for a token must not get the token either, so it gets a new handle.
// This file finds the tokens in an answer, and issued.ts says what their handles may do.
import { unescape } from 'node:querystring';
import type { Parts } from '../core.js';
import { newHandle } from '../handle-shape.js';
import { formatHost } from '../hosts.js';
import type { Swapper } from '../http/swap.js';
import { readingsOf } from '../paths.js';
import { IssuedToken } from './issued.js';

/** Returns the same buffer if it holds no token. */
export type TokenSwap = (answer: Buffer) => Promise<Buffer>;

interface Token {
  readonly isForRefresh: boolean;
  readonly value: string;
  /** As the answer has it. */
  readonly spelling: string;
}

export const MAX_ANSWER_BYTES = 1024 * 1024;
/** Anything shorter would be caught in ordinary text ever after. */
const MIN_TOKEN_LENGTH = 8;
const GRANT_FIELD = /^(?:body|query):(?:client_secret|refresh_token|subject_token|(?:client_)?assertion)$/;
/** Other APIs call a key `access_token` too, and expect it to be kept for good. */
const OAUTH_FIELDS = ['token_type', 'expires_in', 'refresh_token'];

/** Nothing for a request that is no exchange, so that its answer can stream. */
export function tokenSwapFor({ handles, keeper }: Parts, { head, swapped, sentIn }: Swapper): TokenSwap | undefined {
  if (swapped.size === 0) return undefined;
  // With HTTP Basic the body is not read, and the client could disguise it, so the path decides too.
  const isExchange =
    sentIn.keys().some((place) => GRANT_FIELD.test(place)) ||
    ((head.method === 'POST' || head.query.includes('grant')) && /token|auth/.test(readingsOf(head.path).at(-1)!));
  if (!isExchange) return undefined;
  return async (answer) => {
    let text = answer.toString('latin1');
    const tokens = tokensIn(text).filter(({ value }) => value.length >= MIN_TOKEN_LENGTH);
    for (const { isForRefresh, value, spelling } of tokens) {
      const sent = swapped.values().find(({ held }) => held.lease.value === value);
      // An echo of another secret must not come under the rules of those that were sent.
      if (!sent && handles.fromVault.some(({ lease }) => value.includes(lease.value))) continue;
      const token = new IssuedToken(value, [...swapped], isForRefresh ? formatHost(head.destination) : undefined);
      const { id } = sent ?? handles.addIssued(token.handleAs(newHandle({})));
      text = text.replaceAll(spelling, id);
      const replaced = sentIn.get('body:refresh_token') ?? sentIn.get('query:refresh_token');
      if (isForRefresh && replaced !== undefined && replaced !== value) await keeper.keepRotated(replaced, value);
    }
    return tokens.length > 0 ? Buffer.from(text, 'latin1') : answer;
  };
}

function tokensIn(text: string): Token[] {
  const spellings = new Map<unknown, string>();
  let answer: unknown;
  try {
    answer = JSON.parse(
      text.replace(/^\xef\xbb\xbf/, ''),
      (key, value: unknown, { source }: { source?: string } = {}) => {
        if (key.endsWith('_token') && typeof value === 'string') spellings.set(value, source!.slice(1, -1));
        return value;
      },
    );
  } catch {
    return tokensInOtherFormat(text);
  }
  // Slack gives a user's token one level down. Deeper still is an API's ordinary data.
  return [answer, ...Object.values((answer ?? {}) as Record<string, unknown>)].flatMap((part) => {
    const fields = Object(part) as Record<string, unknown>;
    if (!spellings.has(fields.access_token) || !OAUTH_FIELDS.some((name) => name in fields)) return [];
    return [fields.access_token, fields.refresh_token].flatMap((value, at) =>
      spellings.has(value) ? { isForRefresh: at === 1, value: value as string, spelling: spellings.get(value)! } : [],
    );
  });
}

/** GitHub answers with a form, or with XML if it is asked to. */
const tokensInOtherFormat = (text: string): Token[] =>
  [...text.matchAll(/(?:^|[&<"])(access|refresh)_token(=|>|": *")([^&<"\s]+)/g)].map(([, kind, sign, spelling]) => ({
    isForRefresh: kind === 'refresh',
    value: sign === '=' ? unescape(spelling!) : spelling!,
    spelling: spelling!,
  }));
