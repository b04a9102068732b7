// What connectGate and the adapters do beyond the conformance scenarios.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connectGate, defineTool } from 'agentrt';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { FRAMEWORKS, pay as modelPays } from '../frameworks/apps/shared.mjs';
import { tokenOf } from './gate-process.mjs';
import { pay, served } from './support.ts';

test.each(FRAMEWORKS)('%s pauses and resumes on a remote gate, and a replay runs nothing', async (framework) => {
  const { url, operator } = await served();
  const gate = connectGate({ url, token: tokenOf('ann') });
  const effects = [];
  const execute = async (name, { amount }) => (effects.push(`${name} ${amount}`), { receipt: `${name} ${amount}` });
  const calls = [modelPays('a', 1), { id: 'l', name: 'look', args: { amount: 0 } }, modelPays('b', 2)];
  const { app: appFor } = await import(`../frameworks/apps/${framework}.mjs`);
  const settings = { execute, calls, conversation: 'c1' };
  await expect(async () => appFor({ ...settings, options: { gate, caps: [] } })).rejects.toThrow(
    'caps does not go with gate',
  );

  const app = appFor({ ...settings, options: { gate } });
  const { saved } = await app.start();
  const approvals = await app.pending(saved);
  expect([approvals.map(({ args }) => args.amount), effects]).toEqual([[1, 2], ['look 0']]);
  await expect(app.resume(saved, { timeoutMs: 0 })).rejects.toMatchObject({ code: 'approval_pending' });
  const resuming = app.resume(saved);
  await operator('reject', approvals[1].runId, '-yes', '-note', 'too much');
  await operator('approve', approvals[0].runId, '-yes');
  expect((await resuming).text.split('|')).toEqual(
    expect.arrayContaining(['pay 1', expect.stringContaining('too much')]),
  );
  await app.resume(saved);
  expect(effects).toEqual(['look 0', 'pay 1']);
});

test("the gate judges what the tool's own schema makes of a call, and resume carries one on by its run", async () => {
  const { url, operator } = await served();
  const ran = [];
  const input = z.object({ amount: z.number().max(5000).default(1000) });
  const tools = [
    defineTool({ name: 'pay', description: '', effect: 'read_only', input, execute: (args) => ran.push(args) }),
  ];
  const gate = connectGate({ url, token: tokenOf('ann'), tools });
  expect(await gate.call({ key: 'default', tool: 'pay' })).toMatchObject({ status: 'denied' });
  expect(await gate.call(pay('misfit', 'one'))).toMatchObject({ status: 'failed', reason: 'invalid_arguments' });

  const { runId } = await gate.call(pay('k', 1));
  const stop = new AbortController();
  const waiting = gate.wait(runId, { signal: stop.signal });
  stop.abort();
  expect([await waiting, await gate.wait(runId, { timeoutMs: 0 })]).toEqual([false, false]);
  await operator('approve', runId, '-yes');
  expect([await gate.resume(runId), ran]).toEqual([{ runId, status: 'done', result: 1 }, [{ amount: 1 }]]);
});

test('replicas may be listed with commas, and a wrong address of the right gate is named', async () => {
  const { url } = await served();
  const peekAt = (url) => connectGate({ url, token: tokenOf('ann') }).peek(pay('k'));
  expect((await peekAt(`${url}/, ${url}`)).status).toBe('permitted');
  await expect(peekAt(url.replace('http:', 'https:'))).rejects.toThrow('does not speak TLS');
  await expect(peekAt(`${url}/v1/peek`)).rejects.toThrow('no route /v1/peek/v1/peek');
});

test("another server's JSON is not taken for the gate's answer", async () => {
  const other = createServer((_, response) => response.end('{"status": "ok"}')).listen(0, '127.0.0.1');
  onTestFinished(() => void other.close().closeAllConnections());
  await once(other, 'listening');
  const gate = connectGate({ url: `http://127.0.0.1:${other.address().port}`, token: 'any' });
  const id = '0'.repeat(32);
  const requests = [
    () => gate.begin(pay('k')),
    () => gate.renew(`${id}.${id}`),
    () => gate.report(`${id}.${id}`, { status: 'done', result: 1 }),
    () => gate.wait(id, { timeoutMs: 0 }),
  ];
  for (const request of requests) await expect(request()).rejects.toThrow('not one of agentrt-gate');
});

test('cancelling a run aborts its tool at the next renewal', async () => {
  const { url, operator } = await served();
  async function execute(_, { runId, signal }) {
    const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve));
    await Promise.all([operator('cancel', runId), aborted]);
    throw signal.reason;
  }
  const tools = [
    defineTool({ name: 'pay', description: '', effect: 'remote_mutation', input: { type: 'object' }, execute }),
  ];
  const gate = connectGate({ url, token: tokenOf('ann'), tools, leaseTtlMs: 3000 });
  expect((await gate.call(pay('k'))).status).not.toBe('done');
});
