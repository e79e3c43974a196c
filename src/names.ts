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

/** Whether a name fits a pattern with `*`, `?` and `[a-z]`. Unlike a regular expression, it does not backtrack without bound. */
export function matchesGlob(pattern: string, name: string): boolean {
  if (pattern === '*') return true;
  const tokens = pattern.match(/\[[^\]]+\]|[^]/g) ?? [];
  let [token, afterStar, retryAt] = [0, -1, 0];
  for (let at = 0; at < name.length;) {
    if (tokens[token] === '*') [afterStar, retryAt] = [++token, at];
    else if (fitsToken(tokens[token], name[at]!)) [token, at] = [token + 1, at + 1];
    else if (afterStar === -1) return false;
    else [token, at] = [afterStar, ++retryAt];
  }
  return tokens.slice(token).every((rest) => rest === '*');
}

function fitsToken(token: string | undefined, character: string): boolean {
  if (token === undefined || token.length === 1) return token === '?' || token === character;
  const isNegated = '!^'.includes(token[1]!);
  const ranges = token.slice(isNegated ? 2 : 1, -1).match(/.-.|./g) ?? [];
  return isNegated !== ranges.some((range) => range[0]! <= character && character <= range.at(-1)!);
}
