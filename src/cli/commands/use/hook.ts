import type { Call } from '../../invocation.js';

const USAGE = '# tvault_load [PROJECT] [options of tvault env] puts secrets in this shell, where nothing redacts them.';

// The output is kept first, so that a failure evaluates nothing and is the function's own status.
const POSIX = `${USAGE}
tvault_load() {
  local __tvault_exports
  case \${1-} in '' | -*) ;; *) set -- --project "$@" ;; esac
  __tvault_exports=$(command tvault env --format shell "$@") || return
  eval "$__tvault_exports"
}
`;

const HOOKS = {
  bash: POSIX,
  zsh: POSIX,
  direnv: `${POSIX}
# In an .envrc: use tvault [PROJECT]
use_tvault() {
  watch_file "\${TVAULT_DIR:-$HOME/.tvault}/vault.tvault"
  tvault_load "$@"
}
`,
  fish: `${USAGE}
function tvault_load
    set -q argv[1]; and not string match -q -- '-*' $argv[1]; and set -p argv --project
    set -l __tvault_exports (command tvault env --format fish $argv); or return
    printf '%s\\n' $__tvault_exports | source
end
`,
};

export async function hook(invocation: Call<'hook'>): Promise<void> {
  const shell = invocation.args[0] as keyof typeof HOOKS;
  if (!Object.hasOwn(HOOKS, shell))
    return (await import('../../../hooks/index.js')).answerEvent(shell, invocation.folder);
  invocation.show({ shell, script: HOOKS[shell] }, () => HOOKS[shell]);
}
