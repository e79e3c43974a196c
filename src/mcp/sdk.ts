// What tvault uses of the MCP SDK, with the zod that it shares. The build makes this one chunk.
export { Server } from '@modelcontextprotocol/server';
export { serveStdio } from '@modelcontextprotocol/server/stdio';
export { array, boolean, enum as oneOf, number, object, strictObject, string, toJSONSchema } from 'zod';
