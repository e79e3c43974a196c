// Servers of the tests' own, on loopback.
import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { KeyObject } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** A new authority, and a certificate from it for localhost, 127.0.0.1, api.test and these names. */
export async function newCertificates(...names) {
  const [keys, leafKeys] = await Promise.all([0, 1].map(() => crypto.subtle.generateKey(ALGORITHM, true, ['sign'])));
  const common = { signingAlgorithm: ALGORITHM, notBefore: new Date(Date.now() - 60_000) };
  const name = `CN=test authority ${crypto.randomUUID()}`;
  const ca = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const leaf = await x509.X509CertificateGenerator.create({
    ...common,
    subject: 'CN=test server',
    issuer: name,
    publicKey: leafKeys.publicKey,
    signingKey: keys.privateKey,
    extensions: [
      await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey),
      new x509.SubjectAlternativeNameExtension([
        ...['localhost', 'api.test', ...names].map((value) => ({ type: 'dns', value })),
        { type: 'ip', value: '127.0.0.1' },
      ]),
    ],
  });
  const key = KeyObject.from(leafKeys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { ca: `${ca.toString('pem')}\n`, cert: leaf.toString('pem'), key };
}

export const CERTIFICATES = await newCertificates();

/** Answers with the request as JSON. */
export const echo = ({ method, url, headers, body }, response) =>
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ method, url, headers, body }));

/** It notes each request, with its body unless `streams`. The caller closes it. */
export async function listen(handler = echo, { secure = true, streams = false, certificates = CERTIFICATES } = {}) {
  const server = secure ? https.createServer(certificates) : http.createServer();
  const api = { server, requests: [], connections: 0 };
  const sockets = new Set();
  server.on('connection', (socket) => (api.connections++, sockets.add(socket)));
  server.on('request', async (request, response) => {
    if (!streams) {
      request.body = Buffer.concat(await request.toArray().catch(() => [])).toString();
      api.requests.push(request);
    }
    handler(request, response);
  });
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 1024 }), 'listening');
  const { port } = server.address();
  const url = `http${secure ? 's' : ''}://localhost:${port}`;
  const close = () => (server.close(), sockets.forEach((socket) => socket.destroy()));
  return Object.assign(api, { port, url, host: url.replace('https://', ''), close });
}
