// What real hosts need of the proxy. test/hosts drives those hosts themselves.
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { writeReviewed } from '../../src/integrations/proxy/reviewed.ts';
import { keepNotifying, parseTargets } from '../../src/notify/index.ts';
import { startCommand } from '../support/process.ts';
import { webServer } from '../support/web.ts';
import { faultyServer, outcomeOf, PAY, project, READ, textOf } from './support.ts';

test('the first list comes from the pinned copies while the server is still starting, and is then put right', async () => {
  const bank = faultyServer();
  bank.write('starting');
  bank.write('tools.json', [READ, { ...PAY, description: 'changed' }]);
  const { config, connect } = await project({ bank: bank.entry() });
  writeReviewed(config, [READ, PAY, { ...READ, description: 'not what was pinned' }]);
  const host = await connect();
  expect((await host.raw('tools/list')).tools.slice(0, -1)).toEqual([READ, PAY]);
  const paying = host.call('pay');
  bank.write('started');
  expect(outcomeOf(await paying).status).toBe('denied');
  await expect.poll(() => host.seen.listChanges).toBe(1);
  expect(await host.names()).toEqual(['read', 'agentrt_resume']);
  await expect(host.raw('resources/list')).rejects.toThrow('Method not found');
});

test('a call is notified while it is held, its progress says where to decide, and its trace reaches the server', async () => {
  const bank = faultyServer();
  const { connect, store, db, pending, approve } = await project({ bank: bank.entry() });
  const ntfy = await webServer((_, response) => response.end('{}'));
  const stop = new AbortController();
  const targets = await parseTargets([`${ntfy.url}/topic`], { approvers: undefined, secretIn: () => undefined });
  const notifying = keepNotifying(store, {
    targets,
    origin: 'http://localhost:7788',
    signal: stop.signal,
    report() {},
  });
  onTestFinished(() => (stop.abort(), notifying));

  const host = await connect({ hold: 600 });
  const trace = { traceparent: `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`, tracestate: 'a=b', baggage: 'c=d' };
  const progress = [];
  const call = { name: 'pay', arguments: {}, _meta: { ...trace, other: 'unapproved' } };
  const answer = host.client.callTool(call, { onprogress: ({ message }) => progress.push(message) });
  await expect.poll(() => ntfy.requests).toHaveLength(1);
  await expect
    .poll(() => progress[0])
    .toContain(`waiting for approval of pay; decide it with agentrt -db "${db}" inbox`);
  await approve((await pending())[0].runId);
  expect(textOf(await answer)).toBe('did pay');
  expect(bank.calls()[0].meta).toEqual({ ...trace, progressToken: expect.anything() });
});

test('a large integer reaches the host with its digits, in a result, in its replay and in an error', async () => {
  const bank = faultyServer();
  const { config, db } = await project({ bank: bank.entry({ auto: 'pay' }) });
  const { child } = startCommand('agentrt-proxy', ['--config', config, '--db', db], { input: null });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function ask(method: string, params: object) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })}\n`);
    return (await lines.next()).value;
  }
  await ask('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } });
  const pay = (raw: string) => ask('tools/call', { name: 'pay', arguments: { raw } });
  const result = '"result":{"content":[],"structuredContent":{"id":-1844674407370955161}}';
  expect(await pay(result)).toContain('{"id":-1844674407370955161}');
  expect(await pay(result)).toMatch(/"agentrt_notice":"this is the recorded result[^"]*","id":-1844674407370955161}/);
  expect(await pay('"error":{"code":1,"message":"no","data":[9007199254740993]}')).toContain('[9007199254740993]');
  expect(await pay('"result":{"content":[],"structuredContent":[9007199254740993]}')).toContain(
    '"text":"[9007199254740993]"',
  );
});
