export { LINK_LIFE_MS, Links } from './links.js';
export { serveVaultPage } from './vault-page.js';
