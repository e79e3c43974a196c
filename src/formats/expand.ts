import { type Assignment, errorAt } from './dotenv.js';

/** An escaped dollar, `${NAME}`, `${NAME:-default}` or `$NAME`. */
const VARIABLE = /\\\$|\$\{([A-Za-z_]\w*)(?:(:?-)([^${}]*))?\}|\$([A-Za-z_]\w*)/g;

const MAX_DEPTH = 64;
const MAX_LENGTH = 64 * 1024;

/**
 * The last assignment of each name, with `$NAME` expanded or left as typed. Readers disagree on which is right, so
 * where it matters and `expand` is undefined, it is an error. Only the files' own variables are used, and nothing runs.
 */
export function finalValues(assignments: readonly Assignment[], expand: boolean | undefined): Map<string, Assignment> {
  const last = new Map<string, Assignment>();
  const before = new Map<Assignment, Assignment | undefined>();
  for (const assignment of assignments) {
    if (last.has(assignment.name)) before.set(assignment, last.get(assignment.name));
    last.set(assignment.name, assignment);
  }
  if (expand === false || !assignments.some(({ value, expandable }) => expandable && value.includes('$'))) return last;

  const expanded = new Map<Assignment, string>();
  const uses = new Map<Assignment, Set<string>>();
  function valueOf(assignment: Assignment, depth: number): string {
    const { name, value, place, expandable } = assignment;
    if (!expandable || !value.includes('$')) return value;
    if (expanded.has(assignment)) return expanded.get(assignment)!;
    const fail = (problem: string, hint: string): never => {
      throw errorAt(place, `the value of ${name} ${problem}`, hint);
    };
    const askWhich = (): never =>
      fail('uses a variable, which some readers expand and some do not', 'Add --expand or --no-expand.');
    if (depth > MAX_DEPTH) fail('refers to itself', 'Break the circle, or add --no-expand.');

    let length = value.length;
    const used = new Set<string>();
    const result = value.replace(
      VARIABLE,
      (typed, braced?: string, operator?: string, fallback?: string, bare?: string) => {
        const wanted = braced ?? bare;
        if (wanted === undefined) return expand ? '$' : typed;
        const source = wanted === name ? before.get(assignment) : last.get(wanted);
        if (!expand) {
          if (!source && !operator) return typed;
          askWhich();
        }
        const text = source && valueOf(source, depth + 1);
        if (source) for (const each of [source.name, ...(uses.get(source) ?? [])]) used.add(each);
        const replacement =
          (operator === ':-' ? text || fallback : (text ?? fallback)) ??
          fail(
            'uses a variable that the files do not define',
            'Define it, or put the value in single quotes to keep it as typed.',
          );
        if ((length += replacement.length) > MAX_LENGTH + value.length)
          fail('is too large once expanded', 'A value can have up to 64 KiB.');
        return replacement;
      },
    );
    const other = /\$\{(?!tvault:)([A-Za-z_]\w*)[^\w}]/.exec(value.replace(VARIABLE, ''))?.[1];
    if (other !== undefined && !expand && last.has(other)) askWhich();
    if (other !== undefined && expand) {
      fail(
        'uses an expansion other than ${NAME} and ${NAME:-default}',
        'Write the value out, or put it in single quotes.',
      );
    }
    expanded.set(assignment, result);
    uses.set(assignment, used);
    return result;
  }
  return new Map(
    [...last].map(([name, assignment]) => [
      name,
      { ...assignment, value: valueOf(assignment, 0), uses: [...(uses.get(assignment) ?? [])] },
    ]),
  );
}
