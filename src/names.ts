import { distance } from 'fastest-levenshtein';

/** The names that a mistyped one most likely meant, best first. */
export function nearNames(typed: string, names: Iterable<string>): string[] {
  const wanted = typed.toLowerCase();
  const tolerance = Math.max(2, Math.floor(wanted.length / 4));
  const score = (name: string): number =>
    Math.min(distance(wanted, name), wanted.length >= 4 && name.includes(wanted) ? tolerance : Infinity);
  return [...names]
    .map((name) => ({ name, score: score(name.toLowerCase()) }))
    .filter(({ score }) => score <= tolerance && score < wanted.length)
    .sort((a, b) => a.score - b.score)
    .slice(0, 3)
    .map(({ name }) => name);
}

/** A sentence to add to a message, or nothing. */
export function didYouMean(typed: string, names: Iterable<string>): string {
  const near = nearNames(typed, names);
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
