// One-time links, through which a person gives values or logs in.
import { hostname, userInfo } from 'node:os';
import type { VaultClient } from '../client/index.js';
import { asTvaultError, errors, TvaultError } from '../errors.js';
import { trimmedNotice, trimPasted } from '../formats/text.js';
import { isEverydayValue, tooCommonNotice } from '../guess/hiding.js';
import { Login } from '../login/index.js';
import type { Caller } from '../operations/gate/caller.js';
import { readCatalog } from '../operations/gate/locked.js';
import { titleOf } from '../operations/items/lookup.js';
import { checkName, MAX_VALUE_BYTES } from '../operations/items/validate.js';
import { type Asking, type Entered, type Preview, previewsOf } from '../operations/links/entered.js';
import type { OAuthClient } from '../operations/links/oauth-clients.js';
import { visitorFor } from './callers.js';
import { noticePage } from './layout.js';
import { linkPage } from './link-page.js';
import { type Address, digestOf, inPageWords, newToken, type Reply, type Visit, WebServer } from './server.js';

const MAX_LINKS = 20;
const MAX_LOGINS = 50;
/** A form spells a line end in six bytes. */
export const MAX_FIELD_BYTES = 6 * MAX_VALUE_BYTES + 8192;

export interface Offer extends Asking {
  readonly client: VaultClient;
  readonly project: string;
  readonly asker: Caller;
  readonly clients?: readonly OAuthClient[];
  /** The form takes a name that the person chooses. */
  readonly takesAnyName?: boolean;
  readonly lifeMs: number;
}

export interface Offered {
  readonly url: string;
  readonly expires_at: string;
  /** The names that were stored. It rejects if the link expires or a login fails. */
  readonly stored: Promise<string[]>;
}

interface Link {
  readonly offer: Offer;
  readonly url: string;
  readonly expires: number;
  isOver: boolean;
  /** Writes take turns, so that only one succeeds. */
  writing: Promise<unknown>;
  readonly end: (outcome: string[] | TvaultError) => void;
}

const GONE: Reply = {
  status: 410,
  page: noticePage('failed', 'This link has been used, or has expired.', 'Ask for a new one.'),
};

/** Its server runs for as long as a link is open. */
export class Links {
  private readonly open = new Map<string, Link>();
  private readonly logins = new Map<string, { login: Login; link: Link; seen: string }>();
  private server?: Promise<WebServer>;
  /** Resolves once the last answer has been sent. */
  closed: Promise<unknown> = Promise.resolve();

  constructor(private readonly address: Address) {}

  async offer(offer: Offer): Promise<Offered> {
    if (this.open.size >= MAX_LINKS)
      throw errors.busy(`${MAX_LINKS} links are already open.`, 'Wait for one to be used.');
    this.server ??= this.closed.then(() => WebServer.start(this.address, (visit) => this.handle(visit)));
    const { base } = await this.server.catch((error: unknown) => {
      this.server = undefined;
      throw error;
    });
    const token = newToken();
    const [url, expires] = [new URL(`link/${token}`, base).href, Date.now() + offer.lifeMs];
    const stored = new Promise<string[]>((resolve, reject) => {
      const expired = errors.expired(
        'The link expired, and nothing was stored.',
        'Run the command again for a new one.',
      );
      // By the wall clock, so that sleep counts; and never in the middle of a write.
      const timer = setInterval(
        () => void (Date.now() >= expires && link.writing.then(() => link.end(expired))),
        200,
      ).unref();
      const end: Link['end'] = (outcome) => {
        if (link.isOver) return;
        link.isOver = true;
        clearInterval(timer);
        this.forget(token);
        if (outcome instanceof TvaultError) reject(outcome);
        else resolve(outcome);
      };
      const link: Link = { offer, url, expires, isOver: false, writing: Promise.resolve(), end };
      this.open.set(digestOf(token), link);
    });
    return { url, expires_at: new Date(expires).toISOString(), stored };
  }

  private forget(token: string): void {
    this.open.delete(digestOf(token));
    if (this.open.size > 0) return;
    this.closed = this.server!.then((server) => server.close());
    this.server = undefined;
  }

  private async handle(visit: Visit): Promise<Reply | undefined> {
    if (visit.path === 'oauth/callback') return visit.method === 'GET' ? this.finishLogin(visit.query) : undefined;
    const [, token = '', provider] = /^link\/([\w-]+)(?:\/([\w-]+))?$/.exec(visit.path) ?? [];
    const link = this.open.get(digestOf(token));
    if (!link) return undefined;
    if (Date.now() >= link.expires) return GONE;
    if (provider !== undefined) return this.startLogin(link, provider, visit.query.get('seen') ?? '');
    return visit.method === 'POST' ? submit(link, visit) : { page: render(link, link.offer.names) };
  }

  private async startLogin(link: Link, provider: string, seen: string): Promise<Reply | undefined> {
    const client = link.offer.clients?.find((each) => each.provider === provider);
    if (!client) return undefined;
    const login = new Login(client, new URL('../oauth/callback', link.url).href);
    if (this.logins.size >= MAX_LOGINS) this.logins.delete(this.logins.keys().next().value!);
    this.logins.set(digestOf(login.state), { login, link, seen });
    return { location: await login.authorizationUrl() };
  }

  private async finishLogin(query: URLSearchParams): Promise<Reply | undefined> {
    const key = digestOf(query.get('state') ?? '');
    const started = this.logins.get(key);
    if (!started) return undefined;
    this.logins.delete(key);
    const { login, link, seen } = started;
    try {
      return await write(link, async () => ({ ...(await login.finish(query)), exposure: 'use-only', seen }));
    } catch (failure) {
      // The code is spent, and whoever waits should hear why.
      link.end(asTvaultError(failure));
      throw failure;
    }
  }
}

function write(link: Link, obtain: () => Promise<Entered> | Entered, notices: readonly string[] = []): Promise<Reply> {
  const { client, asker, why, hosts, project } = link.offer;
  const turn = link.writing.then(async (): Promise<Reply> => {
    if (link.isOver || Date.now() >= link.expires) return GONE;
    const names = await client.send(
      { action: 'enter', project, input: { ...(await obtain()), why, hosts } },
      visitorFor(asker),
    );
    link.end(names);
    return {
      page: noticePage(
        'done',
        `${names.join(', ')} ${names.length > 1 ? 'are' : 'is'} now in project ${titleFor(link.offer)}.`,
        [...notices, 'You can close this page.'].join(' '),
      ),
    };
  });
  link.writing = turn.catch(() => undefined);
  return turn;
}

async function submit(link: Link, visit: Visit): Promise<Reply | undefined> {
  const { takesAnyName, names: asked } = link.offer;
  if (!takesAnyName && asked.length === 0) return undefined;
  const form = new URLSearchParams(await visit.body(Math.max(1, asked.length) * MAX_FIELD_BYTES));
  let names = asked;
  try {
    if (takesAnyName) names = [checkName(form.get('name') ?? '')];
    const entered = names.map((name) => valueOf(name, form.get(takesAnyName ? 'value' : `value:${name}`)));
    const values = names.map((name, index) => [name, entered[index]!.value] as const);
    const exposure = (['secret', 'plain'] as const).find((each) => each === form.get('exposure')) ?? 'use-only';
    // What the page said of another name does not count.
    const seen = form.get('seen') ?? '';
    const notices = [
      ...entered.flatMap(({ notice }) => notice ?? []),
      ...values.flatMap(([name, value]) =>
        exposure !== 'plain' && isEverydayValue(value) ? tooCommonNotice(name) : [],
      ),
    ];
    return await write(
      link,
      () => ({
        values,
        exposure,
        accepted: form.getAll('broker'),
        seen: takesAnyName && !seen.includes(`"name":"${names[0]}"`) ? '' : seen,
      }),
      notices,
    );
  } catch (failure) {
    const error = asTvaultError(failure);
    const problem =
      error.code === 'exists' && takesAnyName
        ? `${names[0]} already exists. Store it again to replace it.`
        : inPageWords(error);
    return { status: 400, page: render(link, names, problem) };
  }
}

/** A form sends every line end as CRLF, whatever was pasted. */
export function valueOf(name: string, text: string | null): { value: string; notice?: string } {
  const { value, isTrimmed } = trimPasted((text ?? '').replaceAll('\r\n', '\n'));
  if (value !== '') return { value, notice: isTrimmed ? trimmedNotice(name) : undefined };
  throw errors.invalid_input(`The value for ${name} is empty.`, 'Paste it in.');
}

function render({ offer, url, expires }: Link, names: readonly string[], problem?: string): string {
  const { client: vault, project, asker, why, hosts, clients = [], takesAnyName = false } = offer;
  const caller = asker.name;
  // The page is for a person, so it tells what a policy hides from the asker.
  const contents = readCatalog(vault.settings.folder, { name: caller, permissions: { rights: ['names'] } });
  const previews = (of: readonly string[], login?: Asking['login']): Preview[] =>
    previewsOf(contents, project, { names: of, hosts, login });
  return linkPage({
    url,
    asker: `${caller.client ?? 'A program'}${caller.front_end === 'mcp' ? ' (an MCP client)' : ''}, as ${userName()} on ${hostname()}`,
    project: titleOf(contents, project),
    why,
    minutesLeft: Math.ceil((expires - Date.now()) / 60_000),
    logins: clients.map((client) => ({ client, previews: previews(client.variables, { file: client.file }) })),
    form: takesAnyName || names.length > 0 ? { previews: previews(names), takesAnyName, hosts } : undefined,
    problem,
  });
}

const titleFor = ({ client, asker, project }: Offer): string =>
  titleOf(readCatalog(client.settings.folder, { name: asker.name, permissions: { rights: ['names'] } }), project);

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return `user ${process.getuid?.()}`;
  }
}
