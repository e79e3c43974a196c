// The pages: one-time links on which a person enters a value or logs in, and the vault page of `tvault ui`.
// One small server on loopback serves them. No answer holds a value. browser/ runs in the browser.

export { LINK_LIFE_MS } from './contract.js';
export { Links } from './links.js';
export { serveVaultPage } from './vault-page.js';
