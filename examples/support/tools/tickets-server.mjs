// A small MCP server that stands in for a help desk.
import { appendFileSync } from 'node:fs';
import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const TICKETS = new Map([[7, 'Order A-1001 for 40 USD arrived broken. Please refund it.']]);
const inputSchema = fromJsonSchema({ type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] });
const reply = (text, isError = false) => ({ content: [{ type: 'text', text }], isError });

const server = new McpServer({ name: 'tickets', version: '1' });

server.registerTool(
  'get_ticket',
  { description: 'Read a ticket', inputSchema, annotations: { readOnlyHint: true } },
  ({ id }) => (TICKETS.has(id) ? reply(TICKETS.get(id)) : reply(`there is no ticket ${id}`, true)),
);

server.registerTool('close_ticket', { description: 'Close a ticket', inputSchema }, ({ id }) => {
  appendFileSync('closed.txt', `${id}\n`);
  return reply(`ticket ${id} is closed`);
});

await server.connect(new StdioServerTransport());
