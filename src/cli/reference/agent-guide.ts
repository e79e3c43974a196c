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
      why: 'Names and descriptions say which secret to use. Values are never shown or searched.',
      commands: ['tvault search stripe --json', 'tvault list --names-only --json'],
    },
    {
      step: 'use the narrowest path',
      why: 'Give a command only the secrets that it needs. Single quotes keep your own shell from expanding the variable.',
      commands: [
        'tvault run --only DATABASE_URL -- npm run migrate',
        `tvault run --only API_KEY -- sh -c 'curl -H "Authorization: Bearer $API_KEY" https://api.example.com'`,
        'tvault generate SESSION_SECRET -d "Signs cookies"',
      ],
    },
    {
      step: 'review the result',
      why: '«vault:NAME» in output is a hidden value, not the text to use. The exit status is that of the command, except 125: tvault itself failed, and stderr says why.',
      commands: ['tvault redact < app.log'],
    },
  ],
  avoid: [
    'tvault get and run --no-redact: they put values in your context.',
    'Asking your human to paste a secret or the passphrase. Ask them to run `tvault set NAME` in their own terminal.',
    'Values in arguments, files, commits or descriptions.',
    'Printing part of a value, or reversing or re-encoding it: redaction cannot follow that.',
    'Writing «vault:NAME» into a file in place of a value.',
    'Getting round a refusal. Use-only secrets are meant never to be shown.',
  ],
  errors: {
    format: 'With --json, one line on stderr: {"error":{"code","message","hint"}}. The hint says what to try next.',
    locked: 'Stop, and pass the hint to your human.',
    not_found: 'Check the suggestion in the message, or search.',
    denied: 'Use the secret through tvault run.',
  },
  more: ['tvault help --json', 'tvault docs topics', 'tvault docs features'],
};
