// The JSON inside a sealed file, as docs/sealed.md describes it.
import { errors, ledBy, tvault, type TvaultError } from '../errors.js';
import { type Exposure, EXPOSURES, hasValidRules, type Rules, rulesOf } from '../vault/records.js';

const FORMAT = 'tvault-sealed';
const VERSION = 1;
const FIELDS = ['name', 'value', 'exposure', 'description', ...Object.keys(rulesOf({}))];

export interface SealedSecret extends Rules {
  readonly name: string;
  readonly value: string;
  readonly exposure: Exposure;
  readonly description?: string;
  /** Only a team file has credential files, whose value is then base64. */
  readonly kind?: 'file';
  readonly variable?: string;
}

export const encodeSealed = (secrets: readonly SealedSecret[]): string =>
  `${JSON.stringify({ format: FORMAT, version: VERSION, secrets }, null, 2)}\n`;

export function decodeSealed(text: string, file: string): SealedSecret[] {
  const invalid = (problem: string): TvaultError =>
    errors.invalid_input(`${file} ${problem}.`, ledBy('Make it again with', tvault`seal`));
  let document: { format?: unknown; version?: unknown; secrets?: unknown } | null;
  try {
    document = JSON.parse(text) as typeof document;
  } catch {
    throw invalid('opens, but does not hold JSON');
  }
  if (document?.format !== FORMAT || typeof document.version !== 'number')
    throw invalid("opens, but does not hold tvault's JSON");
  if (document.version !== VERSION) throw errors.newer_format(`${file} is in a newer format.`, 'Upgrade tvault.');
  if (!Array.isArray(document.secrets)) throw invalid('has no list of secrets');
  return document.secrets.map((item: unknown, index) => {
    const { name, value, exposure, description = '' } = (item ?? {}) as Record<string, unknown>;
    const isSecret =
      [name, value, description].every((field) => typeof field === 'string') &&
      EXPOSURES.includes(exposure as Exposure) &&
      hasValidRules(item as SealedSecret);
    // Another field would be a reference, or a rule that must not be ignored.
    if (isSecret && Object.keys(item as object).every((field) => FIELDS.includes(field))) return item as SealedSecret;
    throw invalid(
      `has a secret, number ${index + 1}, that is incomplete, is a reference, or has rules that this tvault does not know`,
    );
  });
}
