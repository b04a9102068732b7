// An MCP server that misbehaves on request: node server.mjs FOLDER stdio|legacy|http [PORT]
// It lists FOLDER/tools.json as it is, and adds a line to FOLDER/journal for each thing that happens to it.
// Every tool does what its arguments say.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createMcpHandler, ProtocolError, Server } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const [folder, mode, port = 0] = process.argv.slice(2);
const note = (entry) => appendFileSync(join(folder, 'journal'), `${JSON.stringify(entry)}\n`);
const read = (file) => JSON.parse(readFileSync(join(folder, file), 'utf8'));

async function call(server, era, { name, arguments: args }, { mcpReq, http }) {
  note({
    called: name,
    args,
    era,
    meta: mcpReq._meta,
    pid: process.pid,
    headers: http && Object.fromEntries(http.req.headers),
  });
  mcpReq.signal.addEventListener('abort', () => note({ cancelled: name }));
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken !== undefined) {
    await mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress: 0, total: 2 } });
  }
  if (args.announce) await server.sendToolListChanged();
  while (args.until && !existsSync(join(folder, args.until))) await sleep(10, undefined, { ref: false });
  if (args.crashUnless && !existsSync(join(folder, args.crashUnless))) {
    appendFileSync(join(folder, args.crashUnless), '');
    process.kill(process.pid, 'SIGKILL');
  }
  if (args.nested) {
    // Written by hand, since JSON.stringify cannot go so deep.
    const deep = `${'{"a":'.repeat(args.nested)}1${'}'.repeat(args.nested)}`;
    console.log(`{"jsonrpc":"2.0","id":${mcpReq.id},"result":{"content":[],"structuredContent":${deep}}}`);
    return new Promise(() => {});
  }
  if (args.raw) {
    console.log(`{"jsonrpc":"2.0","id":${mcpReq.id},${args.raw}}`);
    return new Promise(() => {});
  }
  if (args.error) throw new ProtocolError(args.error.code, args.error.message, args.error.data);
  if (args.resultFrom) return read(args.resultFrom);
  return { content: [{ type: 'text', text: args.bytes ? 'x'.repeat(args.bytes) : `did ${name}` }] };
}

function build({ era }) {
  const server = new Server({ name: 'faulty', version: '1' }, { capabilities: { tools: { listChanged: true } } });
  server.fallbackRequestHandler = async ({ method, params }, context) => {
    if (method === 'tools/call') return call(server, era, params, context);
    if (method !== 'tools/list') throw new ProtocolError(-32601, 'Method not found');
    const [tools, from] = [read('tools.json'), Number(params?.cursor ?? 0)];
    return { tools: tools.slice(from, from + 3), ...(from + 3 < tools.length && { nextCursor: `${from + 3}` }) };
  };
  return server;
}

if (existsSync(join(folder, 'down'))) {
  console.error('\x1b[2Jcannot start');
  process.exit(1);
}
while (existsSync(join(folder, 'starting')) && !existsSync(join(folder, 'started'))) await sleep(10);
note({ started: process.pid });
if (mode === 'stdio') serveStdio(build);
if (mode === 'legacy') await build({ era: 'legacy' }).connect(new StdioServerTransport());
if (mode === 'http') {
  const handler = createMcpHandler(build);
  const listener = createServer(async (incoming, outgoing) => {
    const closed = new AbortController();
    outgoing.on('close', () => outgoing.writableEnded || closed.abort());
    const { method, headers } = incoming;
    const body = method === 'POST' ? Readable.toWeb(incoming) : undefined;
    const init = { method, headers, body, duplex: 'half', signal: closed.signal };
    const response = await handler.fetch(new Request(`http://127.0.0.1${incoming.url}`, init));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    if (response.body)
      Readable.fromWeb(response.body)
        .on('error', () => {})
        .pipe(outgoing);
    else outgoing.end();
  });
  listener.listen(Number(port), '127.0.0.1', () => console.log(listener.address().port));
}
