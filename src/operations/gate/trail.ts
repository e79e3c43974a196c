import type { CallerName, Entry } from '../../audit/log.js';
import { record, tryToRecord } from '../../audit/record.js';
import { asTvaultError, ledBy, type Remedy, tvault, TvaultError } from '../../errors.js';
import { withoutValues } from '../../redact/marker.js';
import type { Secret } from '../../redact/secret.js';
import { isFileName, isScope, type Kind, NAME_PATTERN, PROJECT_PATTERN } from '../../vault/records.js';
import type { Context } from '../context.js';
import { findItem } from '../items/lookup.js';
import { valuesThatFit } from '../use/hiding.js';
import { type Policy, policyDenies, visibilityUnder } from './policy.js';

const MAX_NAME_BYTES = 255;
/** For these, a secret that is missing is needed. */
const GIVING = new Set(['run', 'lease', 'http-request']);

export interface Attempt {
  readonly action: string;
  readonly project?: string;
  /** What the caller named. */
  readonly input?: {
    readonly name?: string;
    readonly names?: readonly string[];
    readonly program?: string;
    readonly run?: string;
  };
  readonly writes?: true;
  readonly isRoutine?: true;
  readonly kind?: Kind;
}

/**
 * The audit entry of one pass through the gate. A caller can type a value where a name belongs,
 * so the text that it chose is cleared of values, in the entry and in the error.
 */
export class Trail {
  approval?: string;
  private readonly touched = new Set<string>();
  private files?: string[];

  constructor(
    private readonly folder: string,
    private readonly attempt: Attempt,
    private origin: CallerName & Pick<Entry, 'via'>,
    private readonly policy?: Policy,
  ) {
    const run = /^[\da-f]{12}$/.exec(attempt.input?.run ?? '')?.[0];
    if (run) this.origin = { ...origin, run };
  }

  readonly touch = (holder: string, name: string, kind?: Kind): void => {
    const isOwn = holder === this.attempt.project;
    if (kind === 'file') (this.files ??= []).push(isOwn ? name : `${holder}:${name}`);
    else this.touched.add(isOwn ? name : `${holder}/${name}`);
  };

  /** Throws if the entry cannot be written. */
  succeeded(context: Context): void {
    const { action, project, input: asked, writes } = this.attempt;
    if (this.attempt.isRoutine && this.touched.size === 0) return;
    // Opening every project for each run would be slow, so that is kept for a name that looks like a token.
    const suspects = (name: string): Secret[] =>
      valuesThatFit(context, Buffer.byteLength(name), /^(?=.*\d)[^/]{12,}$/.test(name));
    const program = asked?.program && programName(asked.program, suspects(asked.program));
    const entry = { action, project, names: [...this.touched], files: this.files, ...this.origin };
    record(this.folder, { ...entry, program, approval: this.approval, outcome: 'ok' }, { durably: writes });
  }

  /** Returns the error to show. There is no context if the vault did not open. */
  failed(failure: unknown, context?: Context): TvaultError {
    const { action, project = '', input: asked = {}, writes, kind } = this.attempt;
    const { policy } = this;
    const error = asRefusalOfHiddenKey(asTvaultError(failure), policy);
    const { code, message, remedy } = error;
    const { names, isUnknown } = error.subject;
    const values = allValues(
      context,
      Buffer.byteLength(JSON.stringify([message, project, names, asked.program, asked.name, this.files])) +
        MAX_NAME_BYTES,
    );
    // A marker must not name a secret that a policy may deny.
    const unnamed = values.map(({ value }) => ({ name: 'hidden', value }));
    const clean = (text: string): string => withoutValues(text, unnamed);
    const typed = [asked.name ?? asked.names ?? []].flat();
    const named = kind === 'file' ? [] : (names ?? typed.filter((name) => NAME_PATTERN.test(name)));
    const files = this.files ?? (kind === 'file' ? typed.filter(isFileName) : undefined);
    const shownProject = context?.contents.project(project) ? project : clean(project);
    tryToRecord(this.folder, {
      action,
      project: PROJECT_PATTERN.test(project) ? shownProject : undefined,
      names: (names || named.length > 0 ? named.map((name) => withHolder(context, name)) : [...this.touched]).map(
        clean,
      ),
      files: files?.map(clean),
      ...this.origin,
      program: asked.program && programName(asked.program, values),
      approval: this.approval,
      outcome: code,
    });
    const other = isUnknown && context && elsewhere(context, names![0]!);
    const cleaned = withoutValues(message, policy ? unnamed : values);
    const isCommand = typeof remedy !== 'string' && remedy.kind === 'command';
    if (isUnknown && !other && GIVING.has(action) && !error.subject.hasNearName && clean(names![0]!) === names![0])
      return new TvaultError(code, cleaned, ledBy('To have a person enter it', tvault`request ${names![0]}`));
    if (!other)
      return new TvaultError(code, cleaned, isCommand ? { ...remedy, words: remedy.words.map(clean) } : remedy);
    // Pasting a change would make it in a project that the caller never meant.
    const next: Remedy = writes ? tvault`list --project ${other}` : { kind: 'repeat-in', project: other };
    return new TvaultError(code, `${cleaned} Project ${other} has one.`, next);
  }
}

/** A key that the policy hides is not found, but to say so would invite a model to create it. */
function asRefusalOfHiddenKey(error: TvaultError, policy?: Policy): TvaultError {
  const { names = [] } = error.subject;
  const isHidden = policy && error.code === 'not_found' && !names.every(visibilityUnder(policy).secret);
  return isHidden ? policyDenies(policy, 'this key', { names }) : error;
}

/** As `touch` writes an inherited name, so that a reader of the log who may not see its project does not see it either. */
function withHolder(context: Context | undefined, name: string): string {
  if (!context?.contents.hasProject(context.project)) return name;
  const { contents, project } = context;
  const holder = contents.unrestricted(() => findItem(contents, project, name))?.project ?? project;
  return holder === project ? name : `${holder}/${name}`;
}

/** Often the command was only started in the wrong folder. A scope, and a policy, say nothing of other projects. */
function elsewhere({ contents, project, policy }: Context, name: string): string | undefined {
  if (policy || isScope(project)) return undefined;
  return contents.projectNames().find((each) => !isScope(each) && contents.item(each, name));
}

function allValues(context: Context | undefined, bytes: number): Secret[] {
  try {
    return context ? valuesThatFit(context, bytes, true) : [];
  } catch {
    // The error that is being reported matters more.
    return [];
  }
}

/** Anything but a plain file name could be shell text or an assignment, with a secret in it. */
const programName = (program: string, values: readonly Secret[]): string =>
  /(?:^|\/)([\w.+@-]{1,64})$/.exec(withoutValues(program, values))?.[1] ?? '?';
