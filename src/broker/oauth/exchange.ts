// OAuth. A command that trades a brokered secret for a token must not get the token either, so it gets a new handle.
// This file finds the tokens in an answer, and issued.ts says what their handles may do.
import { unescape } from 'node:querystring';
import type { Parts } from '../core.js';
import { newHandle } from '../handle-shape.js';
import { formatHost } from '../hosts.js';
import type { Swapper } from '../http/swap.js';
import { normalizedPath, readingsOf } from '../paths.js';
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

/** As in `/oauth2/v1`, `/accesstoken` and `/authenticate`, and not in `/authors` or `/tokenize`. */
const TOKEN_PATH = /token(?![a-z])|auth(?!or(?!iz))/;
const STREAMED = /event-stream|ndjson|jsonl|json-seq|grpc/;

/** With HTTP Basic the body is not read, and the client could disguise it, so the path decides too. */
function isExchange({ head: { method, path, query }, sent }: Swapper): boolean {
  const asks = !/^(?:GET|HEAD)$/.test(method) || unescape(query).includes('grant');
  const readings = (): string[] => [path, normalizedPath(path)].flatMap(readingsOf);
  return (
    sent.some(({ place }) => GRANT_FIELD.test(place)) || (asks && readings().some((each) => TOKEN_PATH.test(each)))
  );
}

/** Nothing for a request that is no exchange, so that its answer can stream. */
export function tokenSwapFor(parts: Parts, swapper: Swapper, status: number, type = ''): TokenSwap | undefined {
  if (swapper.swapped.size === 0 || STREAMED.test(type) || !isExchange(swapper)) return undefined;
  return async (answer) => {
    let text = answer.toString('latin1');
    const tokens = tokensIn(text).filter(({ value }) => value.length >= MIN_TOKEN_LENGTH);
    for (const token of tokens)
      text = text.split(token.spelling).join(handleFor(token, parts, swapper) ?? token.spelling);
    const rotated = tokens.find(({ isForRefresh }) => isForRefresh);
    // An error page may quote the request, with something else in the token's place.
    if (rotated && status < 300 && tokens.length > 1) await keepRotated(rotated.value, parts, swapper);
    return tokens.length > 0 ? Buffer.from(text, 'latin1') : answer;
  };
}

function handleFor({ isForRefresh, value }: Token, { handles }: Parts, { swapped, head }: Swapper): string | undefined {
  const same = swapped.values().find(({ held }) => held.lease.value === value);
  // An echo of another secret must not come under the rules of those that were sent.
  if (same || handles.fromVault.some(({ lease }) => value.includes(lease.value))) return same?.id;
  const token = new IssuedToken(value, [...swapped], isForRefresh ? formatHost(head.destination) : undefined);
  return handles.addIssued(token.handleAs(newHandle({}))).id;
}

async function keepRotated(value: string, { handles, keeper }: Parts, { swapped, sent }: Swapper): Promise<void> {
  const ended = sent.flatMap((each) => (each.place.endsWith(':refresh_token') ? each.value : []));
  if (ended.includes(value)) return;
  const { sources, inheritedRules } = new IssuedToken(value, [...swapped]);
  // After a lock, the broker has only those that were sent.
  const secrets = [...new Set([...sources.map(({ held }) => held), ...handles.fromVault])];
  await keeper.keepRotated({ secrets, ended, value, limit: inheritedRules });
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
