import { copiesSetAsideIn } from '../../vault/forks.js';
import { olderCopiesIn } from '../../vault/older-format.js';

/** For a change that the user expects to reach every copy that tvault has made. */
export function olderCopiesText(folder: string): string {
  const copies = [...olderCopiesIn(folder), ...copiesSetAsideIn(folder)];
  return copies.length > 0 ? ` The vault as it was earlier is still in ${copies.join(', ')}. Delete that too.` : '';
}
