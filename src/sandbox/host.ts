import { brokerFolder, fileVariables, type Guest, type Launch, writeFiles } from './guest.js';

/** No boundary: files lie in a private folder, and variables name them. */
export async function onHost(guest: Guest): Promise<Launch> {
  const { command, files, startBroker } = guest;
  const routing = (await startBroker?.(brokerFolder(guest))) ?? [];
  const environment = new Map([...command.environment, ...fileVariables(files, writeFiles(guest)), ...routing]);
  return { command: { ...command, environment: [...environment] } };
}
