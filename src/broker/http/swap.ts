import { shellQuoted } from '../../formats/quote.js';
import { hasRandomPart } from '../../guess/randomness.js';
import { markerFor } from '../../redact/marker.js';
import { parseEndpoint, ruleFor } from '../endpoints.js';
import { type Handle, type Handles, type Held, requireUsable } from '../handles.js';
import { allows, type Destination, formatHost, reaches } from '../hosts.js';
import { takesTokenField, TOKEN_FIELD } from '../oauth/issued.js';
import { normalizedPath } from '../paths.js';
import {
  isCredentialHeader,
  type Swap,
  swapInForm,
  swapInHeader,
  swapInJson,
  swapInPath,
  swapInQuery,
} from '../places.js';
import type { RequestQuestion } from '../questions.js';
import { Refusal } from '../refusal.js';
import { SIGNS } from '../rules.js';
import type { Header } from './headers.js';

export interface Head {
  readonly destination: Destination;
  readonly method: string;
  readonly path: string;
  /** With its question mark, or empty. */
  readonly query: string;
  readonly headers: readonly Header[];
}

/** Many frameworks take these for the method. */
const METHOD_OVERRIDE = /^x[-_](?:http[-_])?method(?:[-_]override)?$/i;
/** And some take these for the path. */
const PATH_OVERRIDE = /^x[-_](?:original|rewrite)[-_]ur[il]$/i;
/** And this field of a form, of JSON or of a multipart body. PHP reads a dot in a name as an underscore. */
const METHOD_FIELD = /(?<![\w[])[_.]method\b/i;

const mayNameMethod = (text: string): boolean =>
  METHOD_FIELD.test(
    text.replace(/(?:%|\\u00)([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16))),
  );

/** Decides, for one request, which handles become values. */
export class Swapper {
  /** The handles in its headers and URL, and those swapped in its body. */
  readonly seen = new Set<Handle>();
  readonly swapped = new Set<Handle>();
  /** Each value that went out, and where. */
  readonly sent: { place: string; value: string }[] = [];
  /** The places where a handle stayed a handle, although the request may carry it, with the secrets' names. */
  readonly unswapped = new Map<string, string>();
  /** What rules may know it by, besides its own path. */
  otherPaths: readonly string[] = [];
  /** The server takes the path letter for letter, as S3 does an object's key. */
  keepsPath = false;
  /** As the client sent it, if it has been read. */
  private body?: Buffer;
  /** Those of the secrets whose values are in the request. */
  private readonly stamps = new Set<string>();
  /** A server might take it for any method. */
  private isMethodUnclear = false;

  constructor(
    private readonly handles: Handles,
    readonly head: Head,
    /** A handle that is not this broker's is let be, since the run that this one is inside may know it. */
    private readonly isInsideRun = false,
  ) {}

  /** Throws if a handle may not go where the request is bound. */
  swapHead(): Head {
    const { head } = this;
    const isOwn = (id: string): boolean => !this.isInsideRun || this.handles.byId.has(id);
    const swap = this.swapping((id, place) => (isOwn(id) ? this.valueAt(this.admit(id), place) : undefined));
    const headers = head.headers.map((header) => swapInHeader(header, swap));
    const query = head.query.slice(0, 1) + swapInQuery(head.query.slice(1), swap);
    // A handle in the path must be seen before it is known which path goes out.
    for (const id of head.path.match(this.handles.pattern) ?? []) if (isOwn(id)) this.admit(id);
    return { ...head, headers, query, path: swapInPath(this.checkedPath, swap) };
  }

  /** The fields of a body, or of a WebSocket's messages, in which some secret may be sent to this destination. */
  fieldsOf(kind: 'body' | 'frame'): string[] {
    return [...this.handles.held.values()]
      .filter(({ hosts }) => hosts.some((rule) => reaches(rule, this.head.destination)))
      .flatMap(({ lease }) => lease.rules.places ?? [])
      .flatMap((place) => (place.startsWith(`${kind}:`) ? place.slice(kind.length + 1) : []));
  }

  /** Whether an --ask or --deny rule may apply, which the body can decide. */
  get isSingledOut(): boolean {
    return [...this.handles.held.values()].some(
      ({ hosts, lease: { rules } }) =>
        (rules.ask ?? rules.deny) &&
        hosts.some((rule) => reaches(rule, this.head.destination)) &&
        ruleFor([...(rules.ask ?? []), ...(rules.deny ?? [])], 'any', this.paths),
    );
  }

  /** For such a request. `mayHideFields` is for a body that may have fields which were not read. */
  noteBody(body: Buffer | undefined, mayHideFields: boolean): void {
    const { method, query } = this.head;
    this.body = body;
    this.isMethodUnclear =
      method === 'POST' && (mayHideFields || mayNameMethod(`${query}&${body?.toString('latin1') ?? ''}`));
  }

  /** What a person must allow before the values go out, with the rule that says so. */
  get question(): [RequestQuestion, rule: string] | undefined {
    const leases = [...this.swapped].map(({ held }) => held.lease).filter(({ rules }) => this.ruleAmong(rules.ask));
    if (leases.length === 0) return undefined;
    const { destination, query } = this.head;
    const named = (text: string): string =>
      text.replace(this.handles.pattern, (id) => markerFor(this.handles.byId.get(id)?.held.lease.name ?? 'hidden'));
    const methods = [...new Set([...this.methods, ...(this.isMethodUnclear ? ['any method'] : [])])].join(' or ');
    const paths = [this.checkedPath, ...this.paths.slice(1)].join(' or ');
    const question = {
      kind: 'request',
      names: [...new Set(leases.map(({ name }) => name))],
      stamps: leases.map(({ stamp }) => stamp),
      request: named(`${methods} ${formatHost(destination)}${paths}`),
      query: named(query.slice(1)),
      body: this.body && named(this.body.toString('latin1')),
    } as const;
    return [question, this.ruleAmong(leases[0]!.rules.ask)!];
  }

  /** The handles that stand for a key which signs requests to this destination. */
  get signers(): Handle[] {
    const signs = ({ lease, hosts }: Held): boolean =>
      !!lease.rules.places?.includes(SIGNS) && hosts.some((rule) => reaches(rule, this.head.destination));
    return this.handles.held.values().some(signs)
      ? [...this.handles.byId.values()].filter(({ held }) => signs(held))
      : [];
  }

  /** Whether an --ask or --deny rule of one of those keys is about something below this path. */
  hasRuleFor(path: string): boolean {
    const rules = this.signers.flatMap(({ held }) => [
      ...(held.lease.rules.ask ?? []),
      ...(held.lease.rules.deny ?? []),
    ]);
    return rules.some((rule) => ruleFor([parseEndpoint(rule).path.split('/').slice(0, 3).join('/')], 'any', [path]));
  }

  /** Throws if that key may not sign this request. */
  keyOf(signer: Handle): string {
    return this.use(this.admit(signer.id));
  }

  /** Any other handle is left alone: an agent that has printed one sends it to its model. */
  swapBody(body: Buffer, type: 'json' | 'form', kind: 'body' | 'frame' = 'body'): Buffer {
    const swap = this.swapping((id, place) => {
      const { lease, hosts } = this.handles.byId.get(id)?.held ?? {};
      const isMeant =
        lease?.rules.places?.includes(place) && hosts?.some((rule) => reaches(rule, this.head.destination));
      const isStray = !!lease?.serial && place === TOKEN_FIELD && !takesTokenField(this.head.path);
      return isMeant && !isStray ? this.valueAt(this.admit(id), place) : undefined;
    });
    const text = body.toString('latin1');
    return Buffer.from(
      type === 'json' ? swapInJson(text, swap, this.fieldsOf(kind), kind) : swapInForm(text, swap),
      'latin1',
    );
  }

  private swapping(swap: Swap): Swap {
    return Object.assign(swap, { pattern: this.handles.pattern });
  }

  /** The path that the rules were held against, for a server that does not normalize. */
  private get checkedPath(): string {
    const { path } = this.head;
    // A WebSocket's first handle may come in a message.
    const secrets =
      this.fieldsOf('frame').length > 0 ? [...this.handles.held.values()] : [...this.seen].map(({ held }) => held);
    const hasPrefix = secrets.some(({ hosts }) => hosts.some(({ prefix }) => prefix !== ''));
    if (this.keepsPath && hasPrefix && /\/(?:\.|%2e){1,2}(?:\/|$)|\\/i.test(path))
      throw new Refusal(403, 'A key with `.` or `..` as a segment cannot be held against a path rule.');
    const isCompared = hasPrefix || secrets.some(({ lease }) => lease.rules.ask ?? lease.rules.deny);
    return isCompared && !this.keepsPath ? normalizedPath(path) : path;
  }

  /** One use of each, once nothing stands in the request's way. */
  spend(): void {
    for (const handle of this.swapped) {
      const { name, stamp } = this.admit(handle.id).held.lease;
      if (!this.stamps.has(stamp))
        throw new Refusal(403, `${name} was changed while the request waited.`, 'Try again.');
    }
    for (const handle of this.swapped) this.handles.spend(handle);
  }

  private admit(id: string): Handle {
    const handle = this.handles.byId.get(id);
    if (!handle)
      throw new Refusal(
        403,
        'This handle is not from this run or broker.',
        'A handle dies with its run, and does not pass through a run inside it. Use the current one.',
      );
    this.seen.add(handle);
    const { lease, hosts } = requireUsable(handle).held;
    const { name, rules } = lease;
    const { destination, path } = this.head;
    const widen = (flag: string): string => `If that is meant, the vault's owner can run: tvault edit ${name} ${flag}`;
    if (!hosts.some((rule) => allows(rule, destination, path))) {
      const where = hosts.some((rule) => reaches(rule, destination)) ? 'this path' : formatHost(destination);
      throw new Refusal(
        403,
        `${name} may go only to ${rules.hosts!.join(', ')}, and not to ${where}.${where.startsWith('http:') ? ' A host without http:// means HTTPS.' : ''}`,
        widen([...rules.hosts!, 'HOST'].map((host) => `--host ${host.includes('*') ? `'${host}'` : host}`).join(' ')),
      );
    }
    if (rules.methods && !this.methods.every((method) => rules.methods!.includes(method)))
      throw new Refusal(
        403,
        `${name} may be used only with the method ${rules.methods.join(' or ')}.`,
        widen('--method LIST'),
      );
    const denied = this.ruleAmong(rules.deny);
    if (denied)
      throw new Refusal(
        403,
        `${name} may not be used for ${denied}.`,
        widen(
          rules
            .deny!.filter((rule) => rule !== denied)
            .map((rule) => `--deny ${shellQuoted(rule)}`)
            .join(' ') || '--deny none',
        ),
      );
    return handle;
  }

  private ruleAmong(rules?: readonly string[]): string | undefined {
    return rules && ruleFor(rules, this.isMethodUnclear ? 'any' : this.methods, this.paths);
  }

  private get paths(): string[] {
    const { path, headers } = this.head;
    return [path, ...this.otherPaths, ...headers.flatMap(([name, value]) => (PATH_OVERRIDE.test(name) ? value : []))];
  }

  private get methods(): string[] {
    const { method, headers, query } = this.head;
    const overrides = headers.flatMap(([name, value]) => (METHOD_OVERRIDE.test(name) ? value : []));
    return [method, ...overrides, ...new URLSearchParams(query).getAll('_method')].map((each) => each.toUpperCase());
  }

  private valueAt(handle: Handle, place: string): string | undefined {
    const { name, value, rules } = handle.held.lease;
    if (rules.places?.includes(SIGNS)) throw new Refusal(403, `${name} signs requests, and is never sent.`);
    if (!isCredentialHeader(place) && !rules.places?.includes(place))
      // The command chose the place's name, which is logged, and could be another secret.
      return void this.unswapped.set(hasRandomPart(place) ? place.replace(/:[^]*/, ':NAME') : place, name);
    // eslint-disable-next-line no-control-regex
    if (place.startsWith('header:') && /[\0-\x08\n-\x1f\x7f]/.test(value)) {
      const message = `${name} holds a line end or a control character, which a header cannot.`;
      throw new Refusal(403, message, `Store it again: tvault set ${name}`);
    }
    this.sent.push({ place, value });
    return this.use(handle);
  }

  private use(handle: Handle): string {
    this.swapped.add(handle);
    this.stamps.add(handle.held.lease.stamp);
    return handle.held.lease.value;
  }
}
