export const HANDLE_PREFIX = 'sec_handle_';

export const HANDLES = /sec_handle_[\da-f]{32}/g;

export const newHandle = (): string =>
  HANDLE_PREFIX + process.getBuiltinModule('node:crypto').randomBytes(16).toString('hex');
