// What a person is asked on a broker's behalf. A command wrote much of it, and anybody may list what waits, so it is redacted.
import { hash } from 'node:crypto';
import type { Question } from '../../broker/questions.js';
import { redactText } from '../../redact/index.js';
import type { Context } from '../context.js';
import { hiddenFromChild, patternsOf } from './hiding.js';

const MAX_SHOWN = 4000;

export function askPerson(context: Context, question: Question): void {
  const patterns = patternsOf(hiddenFromChild(context, new Set()));
  function shown(text: string): string {
    const clean = redactText(text, patterns);
    const excess = clean.length - MAX_SHOWN;
    return excess > 0
      ? `${clean.slice(0, MAX_SHOWN)} [NOT SHOWN: ${excess} characters more, which could change what it does]`
      : clean;
  }
  if (question.kind === 'host')
    return context.needsPerson({
      what: `Let this run reach ${shown(question.host)} until it ends`,
      about: [question.host, question.broker],
    });
  const { names, stamps, request, query, body } = question;
  for (const name of names) context.touch(context.project, name);
  const particulars = [
    ...(query === '' ? [] : [`Its query is "${shown(query)}"`]),
    ...(body === ''
      ? []
      : [
          body === undefined
            ? 'Its body is NOT SHOWN, being a stream or over 1 MiB'
            : `Its body is "${shown(Buffer.from(body, 'latin1').toString())}"`,
        ]),
    'Granted with --for, it covers any query and body',
  ];
  context.needsPerson({
    what: `Send ${names.join(', ')} in ${shown(request)}`,
    names,
    about: [request, ...stamps],
    thisTime: { what: particulars, about: [hash('sha256', JSON.stringify([query, body]))] },
  });
}
