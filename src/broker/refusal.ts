import { reasonOf, TvaultError } from '../errors.js';

/** An answer that the broker gives in the destination's place. Its message holds no value. */
export class Refusal extends Error {
  constructor(
    readonly status: 400 | 403 | 407 | 502 | 503,
    message: string,
    readonly hint = '',
    /** A person can allow it. */
    readonly approval?: string,
  ) {
    super(message);
    this.name = 'Refusal';
  }

  /** As the audit log and tvault's other errors name it. */
  get code(): 'approval_required' | 'denied' | 'failed' {
    return this.approval ? 'approval_required' : this.status < 500 ? 'denied' : 'failed';
  }
}

/** Marks an answer as the broker's own. It is taken out of every other. */
export const REFUSAL_HEADER = 'x-tvault-refused';

export function asRefusal(error: unknown, host: string): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof TvaultError) return new Refusal(503, error.message, error.hint);
  const { code = '', errors } = error as NodeJS.ErrnoException & { errors?: unknown[] };
  if (/CERT|SIGNATURE|ISSUER/.test(code)) {
    const hint =
      'For a private authority, set SSL_CERT_FILE or NODE_EXTRA_CA_CERTS where tvault starts, and unlock again there.';
    return new Refusal(502, `The certificate of ${host} cannot be verified (${code}), so nothing was sent.`, hint);
  }
  if (code.endsWith('NO_APPLICATION_PROTOCOL'))
    return new Refusal(
      502,
      `${host} speaks only HTTP/2, and the client offered HTTP/1.1 too.`,
      'Have it offer HTTP/2 alone, as curl does with --http2-prior-knowledge.',
    );
  return new Refusal(502, `The request to ${host} failed: ${reasonOf(errors?.[0] ?? error)}.`, 'Try again.');
}

export function renderRefusal({ status, code, message, hint, approval }: Refusal): { headers: string[]; body: string } {
  const body = `${JSON.stringify({ error: { code, message: `tvault: ${message}`, hint, approval } })}\n`;
  const headers = ['Content-Type', 'application/json', 'Content-Length', String(Buffer.byteLength(body))];
  // git sends no credentials until it is asked for them.
  if (status === 407) headers.push('Proxy-Authenticate', 'Basic realm="tvault"');
  return { headers: [...headers, REFUSAL_HEADER, code], body };
}
