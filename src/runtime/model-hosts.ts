// Where a coding agent's model is. The providers' hosts are known, and any other is looked for in the agent's settings.
import { readFileSync } from 'node:fs';
import { destinationOf, formatHost } from '../broker/hosts.js';
import type { ModelHosts } from '../broker/model/index.js';
import type { CodingAgent, Place } from '../integrations/agent.js';
import { MODEL_HOSTS } from '../providers/models.js';
import { pathsMatching } from '../system/globs.js';

/** A name with a URL after it, in JSON, TOML, YAML, an env file or an argument list alike. */
const SETTING = /([\w.-]{1,80})["']?\s*[:= ]\s*["']?(https?:\/\/[^\s"',]+)/g;
const BASE_URL = /(?:base[_-]?url|api[_-]base|^api)$/i;
/** Ollama's and LM Studio's, which agents use without a setting. */
const LOCAL_MODELS = ['localhost', '127.0.0.1'].flatMap((host) => [`${host}:11434`, `${host}:1234`]);
const MAX_SETTINGS_BYTES = 32 * 1024 * 1024;

export interface Model extends ModelHosts {
  /** Those that a sandbox may reach. A file has no say in that, since a repository or the agent itself could have written it. */
  readonly allowed: readonly string[];
  /** A file that gives the agent another proxy than the broker. */
  readonly bypassedBy?: string;
}

const hostsOf = (urls: readonly string[]): string[] =>
  urls.flatMap((text) => {
    const url = URL.parse(text);
    return url && /^(?:[\w.-]+|\[.*\])$/.test(url.hostname) ? formatHost(destinationOf(url)) : [];
  });

const isVariableOf = ({ baseUrlVariables }: CodingAgent, name: string): boolean =>
  baseUrlVariables?.test(name) ?? false;

/** A name in capitals is a variable, and may be that of the project's own API. */
const urlsIn = (agent: CodingAgent, text: string): string[] =>
  [...text.matchAll(SETTING)].flatMap(([, name = '', url]) =>
    (name === name.toUpperCase() ? isVariableOf(agent, name) : BASE_URL.test(name)) ? url! : [],
  );

/** Those that the user has given in a variable or an argument. */
export const chosenHosts = (agent: CodingAgent, environment: Place['environment'], argv: readonly string[]): string[] =>
  hostsOf([
    ...[...environment].flatMap(([name, value]) => (isVariableOf(agent, name) ? value : [])),
    ...urlsIn(agent, argv.join(' ')),
  ]);

export function modelOf(agent: CodingAgent, place: Place, argv: readonly string[]): Model {
  const files = pathsMatching(agent.settingsFiles?.(place) ?? [], place)
    .filter(({ stats }) => stats.isFile() && stats.size <= MAX_SETTINGS_BYTES)
    .map(({ path }) => ({ path, text: readFileSync(path, 'utf8') }));
  const chosen = chosenHosts(agent, place.environment, argv);
  const inline = place.environment.get('OPENCODE_CONFIG_CONTENT') ?? '';
  const found = hostsOf([inline, ...files.map(({ text }) => text)].flatMap((text) => urlsIn(agent, text)));
  return {
    hosts: [...new Set([...chosen, ...found, ...LOCAL_MODELS])],
    providers: MODEL_HOSTS,
    allowed: [...(agent.ownHosts ?? []), ...chosen],
    bypassedBy: files.find(({ text }) => /"(?:https?|no)_proxy"\s*:/i.test(text))?.path,
  };
}
