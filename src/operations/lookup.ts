import { TvaultError } from '../errors.js';
import { didYouMean } from '../names.js';
import type { Contents } from '../vault/contents.js';
import type { SecretRecord } from '../vault/records.js';
import { checkName, checkProjectName } from './validate.js';

export function requireProject(contents: Contents, project: string): void {
  if (contents.project(checkProjectName(project))) return;
  const suggestion = didYouMean(project, contents.projectNames());
  throw new TvaultError('not_found', `There is no project ${project}.${suggestion}`, 'tvault status');
}

/** The secrets that apply in a project, by name. */
export function secretsOf(contents: Contents, project: string): ReadonlyMap<string, SecretRecord> {
  requireProject(contents, project);
  return contents.secrets(project);
}

export function requireSecret<Found>(secrets: ReadonlyMap<string, Found>, project: string, name: string): Found {
  const found = secrets.get(checkName(name));
  if (found) return found;
  const suggestion = didYouMean(name, secrets.keys());
  throw new TvaultError('not_found', `There is no secret ${name} in project ${project}.${suggestion}`, 'tvault list');
}
