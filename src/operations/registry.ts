import { deleteSecret, editSecret, generateSecret, getSecret, setSecret } from './secrets.js';
import { grantToChild, valuesToHide } from './use.js';

/** All that a caller may do with an unlocked vault. Inputs and results are plain JSON. */
export const OPERATIONS = {
  set: { act: setSecret, writes: true },
  generate: { act: generateSecret, writes: true },
  edit: { act: editSecret, writes: true },
  delete: { act: deleteSecret, writes: true },
  get: { act: getSecret, writes: false },
  run: { act: grantToChild, writes: false },
  redact: { act: valuesToHide, writes: false },
};

export type Action = keyof typeof OPERATIONS;
export type Input<A extends Action> = Parameters<(typeof OPERATIONS)[A]['act']> extends [unknown, infer I] ? I : object;
export type Result<A extends Action> = ReturnType<(typeof OPERATIONS)[A]['act']>;
