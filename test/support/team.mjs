// People with a vault each, and clones of one real repository.
import { join } from 'node:path';
import { homeWith } from './tvault.mjs';

export const FILE = 'tvault-secrets.yaml';
export const valueNumber = (number) => `Zq8vN3kLx7Rt2Wm9-${number}-Bc4Hd6`;

const GIT = {
  GIT_AUTHOR_NAME: 't',
  GIT_AUTHOR_EMAIL: 't@example.test',
  GIT_COMMITTER_NAME: 't',
  GIT_COMMITTER_EMAIL: 't@example.test',
};

export async function personWith(origin) {
  const home = await homeWith({});
  Object.assign(home.env, GIT);
  const start = home.start.bind(home);
  async function sh(script) {
    const { status, stdout, stderr } = await home.bash(`set -e; ${script}`);
    if (status !== 0) throw new Error(`${script}: ${stdout}${stderr}`);
    return stdout;
  }
  origin ??= join(home.dir, 'origin');
  await sh(`test -d ${origin} || git init -q --bare -b main ${origin}; git clone -q ${origin} work`);
  return Object.assign(home, {
    origin,
    sh,
    start: (argv, options) => start(argv, { cwd: join(home.dir, 'work'), ...options }),
    commit: () => sh('git add -A; git commit -q --allow-empty -m change'),
    pull: () => sh('git add -A; git commit -q --allow-empty -m change; git pull -q --no-rebase --no-edit origin main'),
    push: () => sh('git add -A; git commit -q --allow-empty -m change; git push -q origin HEAD:main'),
    values: () => home.json('export --format json -o -').then((result) => result.values ?? result),
    text: () => home.read(`work/${FILE}`),
    edit: (change) => home.write(`work/${FILE}`, change(home.read(`work/${FILE}`))),
  });
}

/** What a newcomer is told to send. */
export const recipientOf = async (person) => /age1\w+/.exec((await person.error('sync')).hint)[0];

/** All have A and B. The others are labelled person-1 and so on. */
export async function teamOf(size, setUp = '') {
  const first = await personWith();
  await first.sh(`tvault projects create app; tvault use app --here; tvault set A ${valueNumber('a')}; tvault set B ${valueNumber('b')}; ${setUp}
    tvault sync`);
  await first.push();
  const others = await Promise.all(Array.from({ length: size - 1 }, () => personWith(first.origin)));
  for (const [at, other] of others.entries())
    await first.ok(`projects share ${await recipientOf(other)} --label person-${at + 1}`);
  await first.ok('sync');
  await first.push();
  await Promise.all(others.map((other) => other.sh('git pull -q origin main; tvault sync')));
  return [first, ...others];
}
