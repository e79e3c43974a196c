import { distance } from 'fastest-levenshtein';

/** A sentence that offers the names that a mistyped one most likely meant, or nothing. */
export function didYouMean(typed: string, names: Iterable<string>): string {
  const wanted = typed.toLowerCase();
  const tolerance = Math.min(wanted.length - 1, Math.max(2, wanted.length >> 2));
  const letters = (word: string): string => [...word].sort().join('');
  function score(name: string): number {
    const edits = distance(wanted, name);
    // Swapping two letters is one slip, not two.
    if (edits === 2 && letters(name) === letters(wanted)) return 1;
    return wanted.length >= 4 && name.includes(wanted) ? Math.min(edits, tolerance) : edits;
  }
  const scores = new Map([...names].map((name) => [name, score(name.toLowerCase())]));
  const best = [...scores.values()].reduce((a, b) => Math.min(a, b), tolerance);
  const near = [...scores.keys()].filter((name) => scores.get(name) === best).slice(0, 3);
  return near.length > 0 ? ` Did you mean ${near.join(' or ')}?` : '';
}

/** Whether a name fits a pattern in which `*` stands for any text. Linear, unlike a regular expression. */
export function matchesGlob(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const piece of rest) {
    at = name.indexOf(piece, at);
    if (at === -1) return false;
    at += piece.length;
  }
  return name.length - last.length >= at && name.endsWith(last);
}
