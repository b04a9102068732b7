import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { pinOf } from '../../src/mcp/listing.ts';
import { approveShown, listPending, pendingApproval } from '../../src/operator/index.ts';
import { commandPath, repository, start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { newLocation, open } from '../support/stores.ts';

const FAULTY = join(import.meta.dirname, 'server.mjs');
export const referenceServer = (name: string) =>
  join(repository, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

export const listing = (name: string, more = {}) => ({
  name,
  description: name,
  inputSchema: { type: 'object' },
  ...more,
});
export const READ = listing('read', { annotations: { readOnlyHint: true } });
export const PAY = listing('pay');

/** A folder for server.mjs, with what the test can see of that server and do to it. */
export function faultyServer(tools: object[] = [READ, PAY], mode = 'legacy') {
  const folder = scratch();
  const write = (file: string, value: unknown = '') => writeFileSync(join(folder, file), JSON.stringify(value));
  const journal = (kind: string) =>
    (existsSync(join(folder, 'journal')) ? readFileSync(join(folder, 'journal'), 'utf8').split('\n').slice(0, -1) : [])
      .map((line) => JSON.parse(line))
      .filter((entry) => kind in entry);
  write('tools.json', tools);
  const pinned = (tools as (typeof PAY)[]).map((tool) => [
    tool.name,
    { pin: pinOf(tool), effect: tool.name.startsWith('read') ? 'read_only' : 'remote_mutation' },
  ]);
  const target = { command: process.execPath, args: [FAULTY, folder, mode] };
  return {
    folder,
    write,
    journal,
    target,
    calls: () => journal('called'),
    tools: Object.fromEntries(pinned),
    /** Its entry in a config. `settings` are added to those of its tools. */
    entry(more = {}, settings: Record<string, object> = {}) {
      const tools = Object.entries(this.tools).map(([name, tool]) => [
        name,
        { ...(tool as object), ...settings[name] },
      ]);
      const protocol = mode === 'legacy' ? '2025-11-25' : 'auto';
      return { ...(!('url' in more) && target), protocol, tools: Object.fromEntries(tools), ...more };
    },
    async listen(port = 0) {
      const running = start(process.execPath, [FAULTY, folder, 'http', String(port)]);
      await expect.poll(() => running.output.stdout).toMatch(/\d+\n/);
      const bound = Number(running.output.stdout);
      return { ...running, port: bound, url: `http://127.0.0.1:${bound}/mcp` };
    },
  };
}

const AS_IT_CAME = { '~standard': { version: 1 as const, vendor: 'test', validate: (value: unknown) => ({ value }) } };

/** A real MCP client, connected to a new proxy process. */
export async function connect(config: string, { hold = 0, modern = false, env = {}, args = [] as string[] } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: args.length > 0 ? args : [commandPath('agentrt-proxy'), '--config', config, '--hold', String(hold)],
    env: { PATH: '', ...env },
    stderr: 'pipe',
    maxBufferSize: 1 << 26,
  });
  const seen = { stderr: '', listChanges: 0 };
  transport.stderr?.on('data', (text) => (seen.stderr += text));
  const client = new Client(
    { name: 'host', version: '1' },
    {
      versionNegotiation: { mode: modern ? { pin: '2026-07-28' } : 'legacy' },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => seen.listChanges++ } },
    },
  );
  onTestFinished(() => client.close());
  await client.connect(transport);
  /* eslint-disable @typescript-eslint/no-explicit-any */
  const call = (name: string, args = {}, options = {}): Promise<any> =>
    client.callTool({ name, arguments: args }, options);
  return {
    client,
    seen,
    call,
    pid: transport.pid!,
    resume: (id: string, options = {}) => call('agentrt_resume', { id }, options),
    /** Without the client's own parsing, which drops fields. */
    raw: (method: string, params = {}): Promise<any> => client.request({ method, params }, AS_IT_CAME),
    names: async () => (await client.listTools(undefined, { cacheMode: 'refresh' })).tools.map(({ name }) => name),
  };
}

export const outcomeOf = (result: any) => result._meta?.['agentrt/outcome'];
export const textOf = (result: any): string => result.content.map(({ text }: any) => text).join('\n');

/** A config of these servers, and an operator's hold on its database. */
export async function project(servers: object, more = {}, kind = 'sqlite') {
  const config = join(scratch(), 'proxy.yaml');
  const db = await newLocation(kind);
  const configure = (now: object) =>
    writeFileSync(config, stringify({ version: 1, servers: now, ...more }, { aliasDuplicateObjects: false }));
  configure(servers);
  const store = await open(db);
  const shown = async (runId: string) => {
    const { id, hash } = await pendingApproval(store, runId);
    return { runId, approvalId: id, hash, by: 'tester' };
  };
  return {
    config,
    db,
    store,
    configure,
    shown,
    connect: (options?: Parameters<typeof connect>[1]) =>
      connect(config, { ...options, env: { AGENTRT_DB: db, ...options?.env } }),
    pending: async () => (await listPending(store)).approvals,
    approve: async (runId: string) => approveShown(store, await shown(runId)),
  };
}
