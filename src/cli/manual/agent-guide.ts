/** What `tvault help agent` teaches. It must stay under 4 KB, since it goes into a model's context. */
export const AGENT_GUIDE = {
  purpose:
    'Use secrets without seeing them. Refer to a secret by its name; tvault gives the value to the program that needs it.',
  loop: [
    {
      step: 'discover',
      why: 'Learn what is there. Neither needs the passphrase.',
      commands: ['tvault status --json', 'tvault help COMMAND --json'],
    },
    {
      step: 'find a key by metadata',
      why: 'Names, descriptions and hosts say which secret to use. Values are never shown or searched.',
      commands: ['tvault search stripe --json', 'tvault list --names-only --json', 'tvault check .env.example'],
    },
    {
      step: 'use the narrowest path',
      why: 'Give a command only what it needs, plain settings such as PGHOST included. generate replaces a name that exists. In the text of -c, put {{vault:NAME}} bare or in double quotes, never in single quotes.',
      commands: [
        'tvault run --only DATABASE_URL -- npm run migrate',
        `tvault run -c 'curl -H "Authorization: Bearer {{vault:API_KEY}}" https://api.example.com'`,
        'tvault generate SESSION_SECRET -d "Signs cookies"',
      ],
    },
    {
      step: 'review the result',
      why: '«vault:NAME» in output is a hidden value, not the text to use. A brokered secret is a handle, such as sec_handle_…, which works in requests to its hosts during that run. If a 403 or an error says approval_required, pass its hint to your human. The exit status is that of the command, except 125: tvault itself failed, and stderr says why.',
      commands: ['tvault audit --since 10m --json', 'tvault scan --staged', 'tvault redact < app.log'],
    },
  ],
  avoid: [
    'tvault get, env, export, open and run --no-redact: they put values in your context, so they wait for your human.',
    'Reading .env files. `tvault import` moves them in without showing them.',
    'Asking your human to paste a secret or the passphrase. Run `tvault request NAME -d WHY --host API_HOST` in the background, and give them its link.',
    'Values in arguments, files, commits or descriptions.',
    'Printing a value a few characters at a time, reversed or encrypted: redaction cannot follow that.',
    'Writing «vault:NAME» into a file in place of a value.',
    'Getting round a refusal. Use-only secrets are meant never to be shown.',
  ],
  errors: {
    format: 'With --json, one line on stderr: {"error":{"code","message","hint"}}. The hint says what to try next.',
    locked: 'Stop, and ask your human to run `tvault unlock` in their own terminal.',
    agent_unreachable: 'Your own sandbox blocks tvault. Use the vault_ MCP tools, or tell your human.',
    approval_required: 'Give your human the command in the hint. Once they have approved, run yours again.',
    passphrase_required: 'Only your human can run this command.',
    not_found: 'Check the suggestion in the message, search, or request it.',
    denied: 'Use the secret through tvault run.',
  },
  more: ['tvault help --json', 'tvault docs topics', 'tvault docs features'],
};
