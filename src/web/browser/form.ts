// A link's form works without this. With it, a refusal leaves what was typed in place.
import { enhanceFields, fieldsOf } from './fields.js';

const form = document.querySelector('form');
const problem = document.querySelector('.problem');

async function submit(form: HTMLFormElement): Promise<void> {
  const response = await fetch(location.href, { method: 'POST', body: new URLSearchParams(fieldsOf(form)) });
  const answer = new DOMParser().parseFromString(await response.text(), 'text/html');
  // A proxy answers for a server that has stopped.
  if (!answer.querySelector('main > .brand')) throw new Error();
  if (answer.querySelector('form') || response.status === 413) {
    const fresh = answer.querySelectorAll('[data-refreshed]');
    form.querySelectorAll('[data-refreshed]').forEach((part, index) => fresh[index] && part.replaceWith(fresh[index]));
    problem!.textContent = answer.querySelector('[role=alert]')!.textContent;
  } else {
    document.querySelector('main')!.replaceWith(answer.querySelector('main')!);
    document.title = answer.title;
    document.querySelector('h1')!.focus();
  }
}

enhanceFields();
form?.addEventListener('submit', (event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = 'true';
  submit(form)
    .catch(
      () =>
        (problem!.textContent = 'This link has been used or has expired, or tvault was stopped. Ask for a new one.'),
    )
    .finally(() => (form.ariaBusy = null));
});
