import { accessSync, constants, globSync, type Stats, statSync } from 'node:fs';

/** What exists and can be read. The two folders are taken as they are spelled, even with a bracket or a star in them. */
export function pathsMatching(
  patterns: readonly string[],
  { home, folder }: { home: string; folder: string },
): { path: string; stats: Stats }[] {
  const bases = [home, folder].sort((a, b) => b.length - a.length);
  const paths = patterns.flatMap((pattern) => {
    const cwd = bases.find((base) => pattern.startsWith(`${base}/`)) ?? '';
    const rest = pattern.slice(cwd.length + 1);
    // Matching loads code that a plain path does not need.
    return /[*{]/.test(rest) ? globSync(rest, { cwd: `${cwd}/` }).map((name) => `${cwd}/${name}`) : pattern;
  });
  return [...new Set(paths)].flatMap((path) => {
    try {
      accessSync(path, constants.R_OK);
      return { path, stats: statSync(path) };
    } catch {
      return [];
    }
  });
}
