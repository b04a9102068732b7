// What the proxy adds to a call of the real server-everything, against the floor of an allowed step's two commits.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parse, stringify } from 'yaml';
import { commandPath, elapsedMs, inScratch, interleaved, processMs } from '../measure.mjs';
import { oneRun, SMALL, sqlite } from '../workload.mjs';

const SERVER = [fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js')), 'stdio'];
const CALLS = 400;
const ROUNDS = 21;

async function connect(args) {
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }));
  await client.listTools();
  return client;
}

/** Each call differs from every other, so none is answered from the record. */
let serial = 0;
const ARGUMENTS = { echo: () => ({ message: `call ${serial++}` }), 'get-sum': () => ({ a: serial++, b: 1 }) };

async function callMs(client, name) {
  const ms = await elapsedMs(async () => {
    for (let call = 0; call < CALLS; call++) {
      const result = await client.callTool({ name, arguments: ARGUMENTS[name]() });
      if (result.isError || result._meta) throw new Error(`a call did not run: ${JSON.stringify(result)}`);
    }
  });
  return ms / CALLS;
}

async function measure(folder) {
  const file = join(folder, 'proxy.yaml');
  processMs([commandPath('agentrt-proxy'), 'init', '--out', file, '--', process.execPath, ...SERVER]);
  const config = parse(readFileSync(file, 'utf8'));
  const [server] = Object.values(config.servers);
  server.tools['get-sum'].effect = 'remote_mutation';
  server.auto = [{ tool: 'get-sum', when: { a: '*' } }];
  writeFileSync(file, stringify(config));

  // The floor takes the sizes of its rows from one run of the driver.
  const step = oneRun(sqlite, CALLS, SMALL);
  await step.ours();
  const [direct, proxied] = await Promise.all([
    connect(SERVER),
    connect([commandPath('agentrt-proxy'), '--config', file]),
  ]);
  try {
    const rows = [];
    for (const [what, name] of Object.entries({ 'a read': 'echo', 'a change under an auto rule': 'get-sum' })) {
      const ms = await interleaved(ROUNDS, {
        direct: () => callMs(direct, name),
        proxied: () => callMs(proxied, name),
        floor: step.floor,
      });
      rows.push({
        measure: `added to ${what}`,
        value: (ms.proxied - ms.direct) / ms.floor,
        unit: 'x floor',
        atMost: 3,
        detail: `${ms.proxied.toFixed(3)} ms against ${ms.direct.toFixed(3)} ms direct; floor ${ms.floor.toFixed(3)} ms`,
      });
    }
    return rows;
  } finally {
    await Promise.all([direct.close(), proxied.close()]);
  }
}

export default async function* () {
  yield* await inScratch(measure);
}
