// Markup that the server's pages and the browser's share.
import type { JSX } from 'preact';

/** For what must be kept from spell checkers and password managers. */
const PRIVATE = {
  autocomplete: 'off',
  autocapitalize: 'off',
  spellcheck: false,
  required: true,
  'data-1p-ignore': true,
} as const;

export const Brand = (): JSX.Element => (
  <p class="brand">
    <svg viewBox="0 0 24 24" aria-hidden="true">
      <rect width="24" height="24" rx="6" />
      <path d="M12 6a3.2 3.2 0 0 0-1.5 6l-.8 5.5h4.6l-.8-5.5A3.2 3.2 0 0 0 12 6z" />
    </svg>
    tvault
  </p>
);

/** One of its two fields is in use; browser/fields.ts switches between them. */
export const ValueField = ({
  id,
  name,
  label,
  isFirst,
}: {
  id: string;
  name: string;
  label: string;
  isFirst?: boolean;
}): JSX.Element => (
  <div class="field value">
    <div class="field-head">
      <label id={`${id}-label`} for={id}>
        {label}
      </label>
      <label class="switch">
        <input type="checkbox" role="switch" aria-describedby={`${id}-label`} /> Multi-line
      </label>
    </div>
    <input id={id} type="password" name={name} autofocus={isFirst} {...PRIVATE} />
    <textarea name={name} aria-labelledby={`${id}-label`} rows={6} hidden disabled {...PRIVATE} />
  </div>
);

export const NameField = (): JSX.Element => (
  <div class="field">
    <label for="name">Name</label>
    <input
      id="name"
      class="name"
      name="name"
      placeholder="API_KEY"
      pattern="[A-Za-z_][A-Za-z0-9_]*"
      title="Letters, digits and underscores, not starting with a digit"
      maxLength={255}
      {...PRIVATE}
    />
  </div>
);

const CHOICES = [
  ['use-only', 'Use-only', 'Commands get it, and tvault refuses to show it.'],
  ['secret', 'Secret', 'Hidden in output, but tvault get shows it, also to an AI agent.'],
  ['plain', 'Plain', 'A setting that is no secret. It is not hidden.'],
] as const;

export const ExposureChoice = ({ mayBePlain = true }: { mayBePlain?: boolean }): JSX.Element => (
  <fieldset>
    <legend>Who can see it</legend>
    {CHOICES.slice(0, mayBePlain ? 3 : 2).map(([value, title, meaning]) => (
      <label class="choice">
        <input type="radio" name="exposure" value={value} defaultChecked={value === 'use-only'} />
        <span>
          <strong>{title}</strong> <span class="muted">{meaning}</span>
        </span>
      </label>
    ))}
  </fieldset>
);
