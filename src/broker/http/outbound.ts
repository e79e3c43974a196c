// tvault's own calls to other services. They go as the broker's do: verified, by the user's proxy, and never redirected.
import { once } from 'node:events';
import type { Agent, IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { callerEnvironment } from '../../system/launch.js';
import { userRoots } from '../../system/trust/roots.js';
import { destinationOf } from '../hosts.js';
import { networkOf } from '../network.js';
import { asRefusal, Refusal } from '../refusal.js';
import { takeUpTo } from './codings.js';
import { Upstream } from './upstream.js';
import { WayOut } from './way-out.js';

const MAX_ANSWER_BYTES = 4 * 1024 * 1024;

export interface Call {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal: AbortSignal;
}

export interface JsonAnswer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
  /** Empty if the body is not a JSON object. */
  readonly json: Record<string, unknown>;
}

export const callersWayOut = (roots = (): string => userRoots(callerEnvironment())): WayOut =>
  new WayOut(networkOf(callerEnvironment(), { mustRead: false }), roots);

export class Outbound {
  private readonly upstream: Upstream;
  private agent?: Agent;

  constructor(wayOut = callersWayOut()) {
    this.upstream = new Upstream({ checkAddress: () => undefined }, wayOut);
  }

  get httpsAgent(): Agent {
    return (this.agent ??= this.upstream.asHttpsAgent());
  }

  /** It rejects with an error whose message and hint can be shown. */
  async call(url: URL, { method = 'GET', headers = {}, body = '', signal }: Call): Promise<JsonAnswer> {
    const framing = {
      host: url.host,
      'user-agent': 'tvault',
      ...(method !== 'GET' && { 'content-length': String(Buffer.byteLength(body)) }),
    };
    try {
      const head = { destination: destinationOf(url), method, path: url.pathname, query: url.search };
      const request = this.upstream.request({ ...head, headers: Object.entries({ ...framing, ...headers }) }, signal);
      const [response] = (await once(request.on('error', () => undefined).end(body), 'response', { signal })) as [
        IncomingMessage,
      ];
      const { whole } = await takeUpTo(response, MAX_ANSWER_BYTES);
      if (whole) return { status: response.statusCode!, headers: response.headers, body: whole, json: objectIn(whole) };
      request.destroy();
      throw new Refusal(502, `The answer of ${url.host} is too large.`, 'Check the address.');
    } catch (error) {
      throw signal.aborted
        ? new Refusal(502, `${url.host} did not answer in time.`, 'Check the address and the network.')
        : asRefusal(error, url.host);
    }
  }
}

function objectIn(bytes: Buffer): Record<string, unknown> {
  try {
    return { ...(JSON.parse(bytes.toString()) as object) };
  } catch {
    return {};
  }
}
