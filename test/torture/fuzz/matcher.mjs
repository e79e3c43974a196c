// The streaming matcher against its reference, with more secrets and longer streams than the quick tests.
import { checkAgainstReference, PRODUCT_MODULES, scenarios } from '../../redact/reference.mjs';
import { load } from '../workspace.mjs';

export function* matcherProperties() {
  const product = load(...PRODUCT_MODULES);
  yield {
    name: 'the matcher, against its reference',
    runs: 2500,
    input: scenarios(10),
    holds: (scenario) => checkAgainstReference(product, scenario),
  };
}
