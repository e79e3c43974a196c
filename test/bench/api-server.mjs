// The benchmark's destination, in a process of its own. It prints its port and its authority.
import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { CERTIFICATES, listen } from '../support/api.mjs';

const MIB = 1 << 20;
const line = (index) =>
  `2027-01-02T10:00:00Z INFO request ${index} served in ${index % 97} ms for user ${index % 1013}\n`;
const BLOCKS = {
  '/binary': randomBytes(MIB),
  '/text': Buffer.from(Array.from({ length: 20_000 }, (_, index) => line(index)).join('')).subarray(0, MIB),
};

const { port } = await listen(
  async (request, response) => {
    const { url, method } = request;
    if (method === 'POST') await request.toArray();
    if (!BLOCKS[url]) return response.setHeader('content-type', 'application/json').end('{"id":"ch_1","paid":true}');
    response.setHeader('content-length', 1024 * MIB);
    Readable.from(Array(1024).fill(BLOCKS[url])).pipe(response);
  },
  { streams: true },
);
console.log(JSON.stringify({ port, ca: CERTIFICATES.ca }));
process.stdin.resume().on('end', () => process.exit());
