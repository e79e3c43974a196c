import { existsSync, readFileSync } from 'node:fs';
import { TvaultError } from '../errors.js';
import { readText } from '../formats/text.js';

type Environment = ReadonlyMap<string, string>;

const MAX_BUNDLE_BYTES = 16 * 1024 * 1024;
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** The certificates in the file that a variable names, or nothing if it is not set. Anything else in it is left out. */
export function certificatesIn(environment: Environment, variable: string): string | undefined {
  const path = environment.get(variable);
  if (path?.includes('/tvault-run-') && !existsSync(path))
    throw new TvaultError(
      'not_found',
      `${variable} is left over from a broker that has ended.`,
      'Use a shell without its variables.',
    );
  return path ? certificatesOf(path, `The file in ${variable}`) : undefined;
}

function certificatesOf(path: string, what: string): string {
  const blocks = readText(path, what, MAX_BUNDLE_BYTES).match(
    /-----BEGIN (TRUSTED )?CERTIFICATE-----[^-]+-----END \1CERTIFICATE-----/g,
  );
  return (blocks ?? []).map((block) => `${block}\n`).join('');
}

/** The authorities that the user trusts, as PEM. */
export function userRoots(environment: Environment): string {
  const system = SYSTEM_BUNDLES.find((path) => existsSync(path));
  const base =
    certificatesIn(environment, 'SSL_CERT_FILE') ??
    (system
      ? `${readFileSync(system, 'latin1')}\n`
      : `${process.getBuiltinModule('node:tls').rootCertificates.join('\n')}\n`);
  return base + (certificatesIn(environment, 'NODE_EXTRA_CA_CERTS') ?? '');
}
