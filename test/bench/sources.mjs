// References to stand-ins that answer each request in 50 ms.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { listen } from '../support/api.mjs';
import { ADC, CLOUD_SECRET, startCloud } from '../support/cloud.mjs';
import { median, reportAdded } from './measure.mjs';
import { scratch, vault } from './workspace.mjs';

const DELAY_MS = 50;
const VALUE = 'dummy-value-of-a-source';

async function environmentOf(delayMs) {
  const cloud = await startCloud(() => VALUE, { delayMs });
  const answer = JSON.stringify({ SecretString: VALUE, data: { path: 'kv/', value: VALUE } });
  const plain = await listen((_request, response) => setTimeout(() => response.end(answer), delayMs), {
    secure: false,
  });
  const file = (name, text) => (writeFileSync(join(scratch, name), text), join(scratch, name));
  const env = {
    ...cloud.env,
    SSL_CERT_FILE: file(`ca-${delayMs}.pem`, cloud.ca),
    GOOGLE_APPLICATION_CREDENTIALS: file('adc.json', ADC(CLOUD_SECRET)),
    VAULT_ADDR: `http://127.0.0.1:${plain.port}`,
    VAULT_TOKEN: 'dummy',
    AWS_ENDPOINT_URL: `http://127.0.0.1:${plain.port}`,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'dummy',
    AWS_SECRET_ACCESS_KEY: 'dummy',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  return { env, close: () => (cloud.close(), plain.close()) };
}

/** The baseline is one reference to a source that answers at once, which is what loading its library costs. */
export async function sources() {
  const [instant, slow] = [await environmentOf(0), await environmentOf(DELAY_MS)];
  const tvault = vault('sources', { STORED: VALUE });
  tvault.now(['unlock', '--max', '10m']);
  async function time({ env }, ...selectors) {
    const contender = tvault.withAgent('run', ...selectors, 'true');
    const start = performance.now();
    await promisify(execFile)(contender.argv[0], contender.argv.slice(1), { env: { ...contender.env, ...env } });
    return performance.now() - start;
  }
  for (const shape of ['vault://kv/N#value', 'aws-sm://N', 'azure-kv://team/N', 'gcp-sm://team/N']) {
    const [scheme] = shape.split(':');
    const prefix = `${scheme.slice(0, 3)}_`;
    for (let index = 0; index < 20; index++)
      tvault.now(['set', prefix + index, '--ref', shape.replace('N', `s${index}`)]);
    const rounds = [];
    while (rounds.length < 9)
      rounds.push([
        await time(instant, '--only', 'STORED'),
        await time(instant, '--only', `${prefix}0`),
        await time(instant, '--prefix', prefix),
        await time(slow, '--prefix', prefix),
      ]);
    const [none, one, atOnce, twenty] = [0, 1, 2, 3].map((index) => median(rounds.map((round) => round[index])));
    reportAdded(`${scheme}: one instant reference / none`, one, none);
    reportAdded(`${scheme}: 20 references at 50 ms / that one`, twenty, one, 3 * DELAY_MS);
    reportAdded(`${scheme}: of that, waiting`, twenty, atOnce);
  }
  for (const each of [instant, slow]) each.close();
}
