// What every page has. Its style and scripts are inline, so a page needs nothing more of a server that is about to stop.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { ComponentChildren, JSX } from 'preact';
import { render } from 'preact-render-to-string';
import { Brand } from './parts.js';

const asset = (name: string): string => readFileSync(`${__dirname}/web/${name}`, 'utf8');
const ASSETS = { style: asset('style.css'), form: asset('form.js'), app: asset('app.js') };

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
export const CONTENT_POLICY = `default-src 'none'; style-src ${hashOf(ASSETS.style)}; script-src ${hashOf(ASSETS.form)} ${hashOf(ASSETS.app)}; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`;

export function page(title: string, body: ComponentChildren, script?: 'form' | 'app'): string {
  return `<!doctype html>${render(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title} · tvault</title>
        <style dangerouslySetInnerHTML={{ __html: ASSETS.style }} />
      </head>
      <body>
        {body}
        {script && <script type="module" dangerouslySetInnerHTML={{ __html: ASSETS[script] }} />}
      </body>
    </html>,
  )}`;
}

export const Card = ({ children }: { children: ComponentChildren }): JSX.Element => (
  <main class="card">
    <Brand />
    {children}
  </main>
);

export function noticePage(kind: 'done' | 'failed', message: string, hint = ''): string {
  const title = kind === 'done' ? 'Stored' : 'That did not work';
  const body = (
    <Card>
      <h1 class={kind} tabIndex={-1}>
        {title}
      </h1>
      <p role={kind === 'done' ? 'status' : 'alert'}>{message}</p>
      {hint && <p class="muted">{hint}</p>}
    </Card>
  );
  return page(title, body);
}

export const appPage = (): string =>
  page(
    'Vault',
    <div id="app">
      <noscript>The vault page needs JavaScript.</noscript>
    </div>,
    'app',
  );
