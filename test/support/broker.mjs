import http from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { CERTIFICATES, listen } from './api.mjs';
import { homeWith, KEY, TVAULT } from './tvault.mjs';

export async function serve(handler, options) {
  const api = await listen(handler, options);
  onTestFinished(api.close);
  return api;
}

/** A server, and a home that trusts it and whose KEY is brokered to it. */
export async function brokered(handler, { rules, value = KEY, others, ...options } = {}) {
  const api = await serve(handler, options);
  const home = await homeWith({ KEY: { value, hosts: [api.host], ...rules?.(api) }, ...others?.(api) });
  home.env.SSL_CERT_FILE = home.write('test-ca.pem', CERTIFICATES.ca);
  const sh = (script, ...flags) => home.tvault(['run', ...flags, '--', 'sh', '-c', script], { env: { URL: api.url } });
  return { api, home, sh };
}

/** `tvault broker`, with a client that sends it whole URLs. */
export async function startBroker(home, flags = [], { launcher = [], ...options } = {}) {
  const child = home.start([...launcher, TVAULT, 'broker', '--json', ...flags], options);
  onTestFinished(async () => void (child.kill(), await child.result));
  await expect.poll(child.text).toMatch(/\n$/);
  const { variables } = JSON.parse(child.text());
  const proxy = new URL(variables.HTTPS_PROXY);
  const token = `Basic ${btoa(`${proxy.username}:${proxy.password}`)}`;

  function open(url, { method, headers, body } = {}) {
    const all = { host: new URL(url).host, 'proxy-authorization': token, ...headers };
    return new Promise((resolve, reject) =>
      http
        .request(proxy.origin, { method, path: url, headers: all, agent: false }, resolve)
        .on('error', reject)
        .end(body),
    );
  }
  async function send(url, request) {
    const response = await open(url, request);
    const bytes = Buffer.concat(await response.toArray());
    return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
  }
  const bearer = (handle = variables.KEY) => ({ headers: { authorization: `Bearer ${handle}` } });
  return { child, variables, proxy, token, open, send, bearer, handle: variables.KEY };
}
