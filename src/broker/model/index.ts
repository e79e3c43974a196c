// What a coding agent sends to its model. The broker opens those connections, and takes every value out of each body and
// WebSocket message, however it got there. Headers are left alone, so the agent's own login passes.
import { promisify } from 'node:util';
import { brotliDecompress, unzip, zstdDecompress } from 'node:zlib';
import { matchesGlob } from '../../names.js';
import { redactJson, type Searched } from '../../redact/json.js';
import { compilePatterns, type Patterns } from '../../redact/patterns.js';
import type { Secret } from '../../redact/secret.js';
import { guardedDictionaryOf } from '../../redact/tables/kept-dictionaries.js';
import { type Destination, type HostRule, parseHost, reaches } from '../hosts.js';
import { listed } from '../http/headers.js';
import { isUnder } from '../paths.js';
import { Refusal } from '../refusal.js';
import { MAX_MODEL_BYTES } from './limit.js';

export interface ModelHosts {
  /** As --model-host spells them. */
  readonly hosts: readonly string[];
  /** Globs for the names of hosts on port 443. */
  readonly providers: readonly string[];
}

export interface ModelSecrets {
  readonly secrets: readonly Secret[];
  /** Plain values, whose parts are no pieces of a secret. */
  readonly shown: readonly string[];
}

export interface ModelUse {
  /** Whether anything that looks like a conversation went through. */
  readonly wasCalled: boolean;
  readonly hidden: readonly string[];
}

const MOST_KEPT = 4;
const MAX_KEPT_BYTES = 8 * 1024 * 1024;
const CONVERSATION = /"(?:messages|input|contents|prompt|inputs)"\s*:/;
const DECODERS = new Map<string, (bytes: Buffer, limit: { maxOutputLength: number }) => Promise<Buffer>>([
  ['gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
  ['zstd', promisify(zstdDecompress)],
]);

export class ModelTraffic {
  private readonly rules: readonly HostRule[];
  private readonly hidden = new Set<string>();
  private wasCalled = false;
  private patterns?: Patterns;
  /** An agent can have several conversations going. The latest comes first. */
  private recent: Searched[] = [];

  /** `onHidden` is told of each secret once. */
  constructor(
    private readonly where: ModelHosts,
    private known: ModelSecrets,
    private readonly onHidden: (names: string[], destination: Destination) => void,
  ) {
    this.rules = where.hosts.map((text) => parseHost(text, '--model-host'));
  }

  get use(): ModelUse {
    return { wasCalled: this.wasCalled, hidden: [...this.hidden] };
  }

  /** Without a path, whether any on that host is a model's. A tunnel may carry plain HTTP, so the scheme does not count. */
  covers(destination: Destination, path?: string): boolean {
    const isThere = (rule: HostRule): boolean =>
      reaches(rule, { ...destination, secure: rule.secure }) && (path === undefined || isUnder(rule.prefix, path));
    return (
      this.rules.some(isThere) ||
      (destination.port === 443 && this.where.providers.some((glob) => matchesGlob(glob, destination.host)))
    );
  }

  /** For values that the vault has gained. One that it has lost stays hidden, or an earlier turn would change. */
  learn({ secrets }: ModelSecrets): void {
    const values = new Set(this.known.secrets.map(({ value }) => value));
    const added = secrets.filter(({ value }) => !values.has(value));
    if (added.length === 0) return;
    this.known = { ...this.known, secrets: [...this.known.secrets, ...added] };
    [this.patterns, this.recent] = [undefined, []];
  }

  /** The same buffer if it holds no value. Any other is no longer compressed. */
  async withoutValues(body: Buffer, destination: Destination, contentEncoding?: string): Promise<Buffer> {
    const plain = await decoded(body, contentEncoding);
    const { secrets, shown } = this.known;
    this.patterns ??= compilePatterns({ secrets: [], compiled: [guardedDictionaryOf(secrets, shown)] });
    this.wasCalled ||= CONVERSATION.test(plain.toString('latin1'));
    const { bytes, hidden, searched } = redactJson(plain, this.patterns, this.recent);
    if (searched && plain.length <= MAX_KEPT_BYTES) this.recent = [searched, ...this.recent].slice(0, MOST_KEPT);
    const added = [...hidden.difference(this.hidden)];
    for (const name of added) this.hidden.add(name);
    if (added.length > 0) this.onHidden(added, destination);
    return bytes === plain ? body : bytes;
  }
}

async function decoded(body: Buffer, contentEncoding?: string): Promise<Buffer> {
  const unreadable = (): Refusal =>
    new Refusal(
      400,
      'This request to a model cannot be decoded, so it cannot be searched for secrets.',
      'Use gzip, br or zstd, and up to 64 MiB.',
    );
  for (const coding of listed(contentEncoding).reverse()) {
    if (coding === 'identity') continue;
    const decode = DECODERS.get(coding);
    if (!decode) throw unreadable();
    body = await decode(body, { maxOutputLength: MAX_MODEL_BYTES }).catch(() => Promise.reject(unreadable()));
  }
  return body;
}
