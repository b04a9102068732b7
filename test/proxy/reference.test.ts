// A real client, through the proxy, to the protocol's reference servers.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { freePort } from '../support/postgres-server.mjs';
import { command, start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { connect, outcomeOf, referenceServer, textOf } from './support.ts';

test.for([
  ['2025-11-25', false],
  ['2026-07-28', true],
] as const)('G3: a %s host lists and reads, and a write waits, is approved and happens once', async ([, modern]) => {
  const data = scratch({ 'list.txt': 'milk' });
  const mcpServers = {
    files: { command: process.execPath, args: [referenceServer('filesystem'), data] },
    everything: { command: process.execPath, args: [referenceServer('everything'), 'stdio'] },
  };
  const cwd = scratch({ '.mcp.json': JSON.stringify({ mcpServers }) });
  const init = await command('agentrt-proxy', ['init', '--out', 'proxy.yaml', '--from', '.mcp.json'], { cwd });
  expect(init.stderr).not.toContain('left out');
  const args = [...JSON.parse(init.stdout).mcpServers.agentrt.args, '--hold', '0'];
  const db = join(cwd, '.agentrt/runs.db');
  const path = join(data, 'list.txt');

  const first = await connect('', { args, modern });
  await expect
    .poll(first.names)
    .toEqual(expect.arrayContaining(['read_text_file', 'edit_file', 'get-sum', 'agentrt_resume']));
  expect((await first.call('read_text_file', { path })).structuredContent).toEqual({ content: 'milk' });
  expect(textOf(await first.call('get-sum', { a: 2, b: 3 }))).toContain('5');
  expect((await first.call('get-tiny-image')).content).toContainEqual(
    expect.objectContaining({ mimeType: 'image/png' }),
  );
  expect((await first.call('get-structured-content', { location: 'Chicago' })).structuredContent).toHaveProperty(
    'temperature',
  );

  // Done twice, this edit would show.
  const edit = { path, edits: [{ oldText: 'milk', newText: 'milk, eggs' }] };
  const write = { path: join(data, 'new.txt'), content: 'new' };
  const waiting = await first.call('edit_file', edit);
  const { id, approval_id } = outcomeOf(waiting);
  const other = outcomeOf(await first.call('write_file', write));
  expect(textOf(waiting)).toContain(`agentrt -db "${db}" approve ${id} -approval ${approval_id}`);
  process.kill(first.pid, 'SIGKILL');
  expect((await command('agentrt', ['-db', db, 'approve', id, '-approval', approval_id])).code).toBe(0);
  expect(readFileSync(path, 'utf8')).toBe('milk');

  const second = await connect('', { args, modern });
  await second.names();
  const done = await second.call('edit_file', edit);
  expect(outcomeOf(done)).toBeUndefined();
  for (const again of [await second.call('edit_file', edit), await second.resume(id)]) {
    expect(outcomeOf(again)).toEqual({ status: 'replayed', id });
    expect(again.structuredContent).toEqual({
      ...done.structuredContent,
      agentrt_notice: expect.stringContaining('not carried out again'),
    });
  }
  expect(readFileSync(path, 'utf8')).toBe('milk, eggs');

  expect(existsSync(write.path)).toBe(false);
  await command('agentrt', ['-db', db, 'approve', other.id, '-yes']);
  await second.resume(other.id);
  expect(readFileSync(write.path, 'utf8')).toBe('new');
  writeFileSync(write.path, 'changed since');
  await second.resume(other.id);
  expect(readFileSync(write.path, 'utf8')).toBe('changed since');
  expect((await command('agentrt', ['-db', db, 'verify'])).code).toBe(0);
});

// The server has no setting for its address.
const ON_LOOPBACK = `data:text/javascript,import { Server } from 'node:net';
const { listen } = Server.prototype;
Server.prototype.listen = function (port, ready) { return listen.call(this, port, '127.0.0.1', ready); };`;

test('server-everything over HTTP gets a new session after it restarts, and its progress is passed on', async () => {
  const port = await freePort();
  const listen = async () => {
    const running = start(
      process.execPath,
      ['--import', ON_LOOPBACK, referenceServer('everything'), 'streamableHttp'],
      {
        env: { PORT: `${port}` },
      },
    );
    await expect.poll(() => running.output.stderr).toContain('listening');
    return running;
  };
  let server = await listen();
  const restart = async () => {
    server.child.kill('SIGKILL');
    await server.done;
    server = await listen();
  };
  const config = join(scratch(), 'proxy.yaml');
  await command('agentrt-proxy', ['init', '--out', config, '--url', `http://127.0.0.1:${port}/mcp`]);

  // Taken for a change, so that it is never sent on a guess.
  const settings = parse(readFileSync(config, 'utf8'));
  const [everything] = Object.values<{ auto: string[]; tools: Record<string, { effect: string }> }>(settings.servers);
  everything.tools['get-sum'].effect = 'remote_mutation';
  everything.auto = ['get-sum'];
  writeFileSync(config, stringify(settings));

  const host = await connect(config);
  const progress: number[] = [];
  const onprogress = (report: { progress: number }) => progress.push(report.progress);
  await host.call('trigger-long-running-operation', { duration: 0.2, steps: 2 }, { onprogress });
  expect(progress[0]).toBe(1);
  await restart();
  expect(textOf(await host.call('echo', { message: 'again' }))).toBe('Echo: again');
  await restart();
  expect(textOf(await host.call('get-sum', { a: 1, b: 2 }))).toContain('is 3');
});
