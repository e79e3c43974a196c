// AWS's Signature Version 4. The command signs with a handle as its secret key. The broker finds the handle whose signature
// that is, and signs the same request with the real key, which so goes nowhere.
import { createHash, createHmac, hash } from 'node:crypto';
import { parse, unescape } from 'node:querystring';
import { SignatureV4 } from '@smithy/signature-v4';
import type { Handle } from '../handles.js';
import type { Header } from '../http/headers.js';
import type { Head } from '../http/swap.js';
import { Refusal } from '../refusal.js';

const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 Credential=(?<id>[^/]+)\/\d{8}\/(?<region>[\w-]+)\/(?<service>[\w-]+)\/aws4_request, ?SignedHeaders=(?<signed>[^,]+), ?Signature=(?<signature>\w+)$/;
const MAX_FORM_BYTES = 1024 * 1024;
const PAYLOAD_HASH = 'x-amz-content-sha256';

class Sha256 {
  private readonly state;

  constructor(key?: string | ArrayBuffer | ArrayBufferView) {
    this.state = key ? createHmac('sha256', key as string) : createHash('sha256');
  }

  update(data: Uint8Array): void {
    this.state.update(data);
  }

  digest(): Promise<Uint8Array> {
    return Promise.resolve(this.state.digest());
  }
}

const valueOf = (headers: readonly Header[], name: string): string =>
  headers.flatMap(([each, value]) => (each.toLowerCase() === name ? value : [])).join(',');

export class SignedRequest {
  /** As the header has it, or else worked out from the body. */
  private payloadHash: string;
  private readonly time: string;

  private constructor(
    private readonly head: Head,
    private readonly claims: Record<'id' | 'region' | 'service' | 'signed' | 'signature', string>,
  ) {
    [this.payloadHash, this.time] = [valueOf(head.headers, PAYLOAD_HASH), valueOf(head.headers, 'x-amz-date')];
  }

  /** A signature that leaves out the host could be used at another. */
  static of(head: Head): SignedRequest | undefined {
    const claims = AUTHORIZATION.exec(valueOf(head.headers, 'authorization'))?.groups as
      SignedRequest['claims'] | undefined;
    const hasTime = /^\d{8}T\d{6}Z$/.test(valueOf(head.headers, 'x-amz-date'));
    return hasTime && claims?.signed.split(';').includes('host') ? new SignedRequest(head, claims) : undefined;
  }

  get servicePath(): string {
    return `/aws/${this.claims.service}`;
  }

  get isForS3(): boolean {
    return this.claims.service.startsWith('s3');
  }

  /** For its hash or, where a rule is about this service, for the action that it may name. */
  needsBody(isRuled: boolean): boolean {
    return this.payloadHash === '' || (isRuled && !this.isForS3);
  }

  get hasSignedChunks(): boolean {
    if (this.payloadHash === 'STREAMING-AWS4-HMAC-SHA256-EVENTS')
      throw new Refusal(
        403,
        'The broker cannot sign a stream of events.',
        'Use a key that is not brokered for that call.',
      );
    return this.payloadHash.startsWith('STREAMING-AWS4-HMAC-SHA256-PAYLOAD');
  }

  /** Returns the paths that --ask and --deny know its actions by: /aws/SERVICE/ACTION. */
  take(body: Buffer | undefined, isRuled: boolean): string[] {
    const { path, query, headers } = this.head;
    this.payloadHash ||= hash('sha256', body ?? '');
    if (!isRuled || this.isForS3) return [];
    const isReadable = (body?.length ?? 0) <= MAX_FORM_BYTES && valueOf(headers, 'content-encoding') === '';
    // An action that is hidden must not get past a rule. JSON names its action in a header.
    if (!isReadable && (body?.[0] !== 0x7b || body.includes('&')))
      throw new Refusal(
        403,
        `The action of this request to ${this.claims.service} cannot be read, and a rule is about that service.`,
      );
    const fields = new URLSearchParams(`${query.slice(1)}&${isReadable ? (body?.toString('latin1') ?? '') : ''}`);
    return [
      ...[...fields].flatMap(([name, value]) => (/^\s*action\s*$/i.test(name) ? value : [])),
      ...valueOf(headers, 'x-amz-target')
        .split(',')
        .map((target) => target.split('.').at(-1)!),
      /\/operation\/(.*)/i.exec(unescape(path))?.[1] ?? '',
    ].flatMap((action) => /\w+/.exec(action)?.[0].replace(/^/, `${this.servicePath}/`) ?? []);
  }

  /** From now on it signs for this body. */
  withBody(head: Head, body: Buffer): Head {
    this.payloadHash = hash('sha256', body);
    const stated = ([name, value]: Header): Header => [
      name,
      name.toLowerCase() === PAYLOAD_HASH ? this.payloadHash : value,
    ];
    return { ...head, headers: head.headers.map(stated) };
  }

  async signerAmong(handles: readonly Handle[]): Promise<Handle | undefined> {
    for (const handle of handles)
      if ((await this.authorization(this.head, handle.id)).endsWith(`=${this.claims.signature}`)) return handle;
    return undefined;
  }

  /** `head` is the request as it will go out, perhaps with a session token swapped in. */
  async authorization({ method, path, query, headers }: Head, secret: string): Promise<string> {
    const names = this.claims.signed.split(';');
    const request = {
      method,
      path,
      protocol: '',
      hostname: '',
      query: parse(query.slice(1), '&', '=', { maxKeys: 0 }) as Record<string, string | string[]>,
      headers: {
        ...Object.fromEntries(names.map((name) => [name, valueOf(headers, name)])),
        [PAYLOAD_HASH]: this.payloadHash,
      },
    };
    const options = {
      signingDate: this.date,
      signableHeaders: new Set(names),
      unsignableHeaders: new Set([PAYLOAD_HASH]),
    };
    return (await this.signerWith(secret).sign(request, options)).headers.authorization!;
  }

  /** Each signature in a streamed upload covers the one before it. */
  chunkSigner(secret: string, first: string): (kind: 'PAYLOAD' | 'TRAILER', data: Buffer) => Promise<string> {
    const [signer, { region, service }] = [this.signerWith(secret), this.claims];
    let last = first;
    return async (kind, data) => {
      const scope = `${this.time.slice(0, 8)}/${region}/${service}/aws4_request`;
      const hashes = [...(kind === 'PAYLOAD' ? [''] : []), data].map((each) => hash('sha256', each));
      const text = [`AWS4-HMAC-SHA256-${kind}`, this.time, scope, last, ...hashes].join('\n');
      return (last = await signer.sign(text, { signingDate: this.date }));
    };
  }

  private get date(): Date {
    return new Date(this.time.replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
  }

  private signerWith(secretAccessKey: string): SignatureV4 {
    const { id: accessKeyId, region, service } = this.claims;
    const credentials = { accessKeyId, secretAccessKey };
    return new SignatureV4({
      credentials,
      region,
      service,
      sha256: Sha256,
      applyChecksum: false,
      uriEscapePath: !this.isForS3,
    });
  }
}
