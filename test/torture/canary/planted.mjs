// The planted values, and a search for them that shares nothing with tvault's redactor.
import { randomFor } from '../random.mjs';

const random = randomFor('canary');
const LABELS = `secret earlier token useOnly brokered file useOnlyFile imported entered referenced sourceLogin
  clientSecret accessToken passphrase wrongPassphrase newPassphrase`.split(/\s+/);

/** Each value has a core of letters and digits, which no URL, JSON, HTML or shell escaping changes. */
const cores = new Map(LABELS.map((label) => [label, `dummy${random.hex()}`]));

export const PLANTED = Object.fromEntries(cores);
for (const label of ['secret', 'earlier', 'useOnly', 'entered']) PLANTED[label] += ' &"<é/+';

/** The characters of the base64 that do not depend on what stands before or after. */
const base64Forms = (core) => [0, 1, 2].map((shift) => btoa('x'.repeat(shift) + core).slice(shift === 0 ? 0 : 4, -4));

function formsOf(core) {
  const encoded = base64Forms(core).flatMap((form) => [form, form.replaceAll('+', '-').replaceAll('/', '_')]);
  const bytes = Buffer.from(core);
  return [core, ...encoded, bytes.toString('hex'), bytes.join()].map((form) => form.toLowerCase());
}

const forms = new Map([...cores].map(([label, core]) => [label, formsOf(core)]));

/** For a secret that tvault makes itself. */
export const plant = (label, core) => forms.set(label, formsOf(core));

/** The labels of the values in a text. Dropping white space and NULs undoes wrapping, spacing out and UTF-16. */
export function plantedIn(text) {
  const squeezed = text.replace(/[\s\0]|\\[nr]/g, '').toLowerCase();
  return [...forms].filter(([, each]) => each.some((form) => squeezed.includes(form))).map(([label]) => label);
}
