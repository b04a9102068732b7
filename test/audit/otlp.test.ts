import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { prune } from '../../src/api/audit.ts';
import { withPayload } from '../../src/core/index.ts';
import { collectorAt, exportSpans, pause, unpause } from '../../src/operator/index.ts';
import { callerIn } from '../../src/operator/otlp/span.ts';
import { createTracer } from '../../src/operator/otlp/tracer.ts';
import { command, startCommand } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { onEachStore } from '../support/stores.ts';
import { allowAll, world } from '../support/world.ts';
import { attributesOf, CALLER, DAYS_MS, outline, OUTLINE, spansIn, tracedWorld, traceparent } from './traced.ts';

/** Gives each of `refusals` in turn, and then takes what it is sent. */
async function receiver(...refusals: [status: number, body?: string, headers?: object][]) {
  const [spans, requests] = [[], []];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ url: request.url, headers: request.headers, body });
    if (refusals.length === 0) spans.push(...spansIn(body));
    const [status, text = '{}', headers] = refusals.shift() ?? [200];
    response.writeHead(status, headers).end(text);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, spans, requests };
}

const eventsOf = async (store) => (await store.read.events(0, 1000)).map(withPayload);
async function traced(store, events?, withContent = false) {
  const spans = [];
  for await (const span of createTracer(store, withContent)(events ?? (await eventsOf(store)))) spans.push(span);
  return spans;
}

onEachStore('spans', (kind) => {
  test("join the caller's trace, and are the same wherever an export stopped and began again", async () => {
    const { store } = await tracedWorld(kind);
    const [events, spans] = [await eventsOf(store), await traced(store)];
    expect(outline(spans)).toEqual(OUTLINE);
    expect(spans.map(({ traceId }) => traceId).lastIndexOf(CALLER.traceId)).toBe(5);
    expect([
      new Set(spans.map(({ traceId }) => traceId)).size,
      new Set(spans.map(({ spanId }) => spanId)).size,
    ]).toEqual([4, 12]);
    expect(BigInt(spans[2].endTimeUnixNano) - BigInt(spans[2].startTimeUnixNano)).toBe(BigInt(DAYS_MS) * 1_000_000n);
    expect(attributesOf(spans[0])).toMatchObject({
      'gen_ai.usage.input_tokens': '7',
      'gen_ai.usage.output_tokens': '3',
    });
    for (let cut = 1; cut < events.length; cut++)
      expect([...(await traced(store, events.slice(0, cut))), ...(await traced(store, events.slice(cut)))]).toEqual(
        spans,
      );
  });
});

test('content is sent only when asked for, and never what is sensitive or pruned', async () => {
  const w = await tracedWorld();
  expect(JSON.stringify(await traced(w.store))).not.toContain('private');
  const all = JSON.stringify(await traced(w.store, undefined, true));
  for (const word of ['goal', 'payee', 'result', 'cause', 'note', 'rule']) expect(all).toContain(`private ${word}`);
  expect(all).not.toMatch(/hunter2|private (prompt|reply)/);
  await prune(w.store, { before: new Date(w.clock.now() + 1), by: 'tester' });
  expect(JSON.stringify(await traced(w.store, undefined, true))).not.toContain('private result');
});

test('a pause, a holder that vanished and its late report each have a span', async () => {
  const w = await world('sqlite');
  const [gate, sent] = [w.gate({ policy: allowAll }), { key: 'a', tool: 'pay', ttlMs: 1000 }];
  await pause(w.store, { by: 'tester' });
  await gate.begin(sent);
  await unpause(w.store, { by: 'tester' });
  const { permit } = await gate.begin(sent);
  await w.clock.advance(2000);
  await gate.peek(sent);
  await gate.report(permit.token, { status: 'done' });
  expect(outline(await traced(w.store)).sort()).toEqual(
    ['> approval voided', '> attempt unknown !', '> late report done', '> pause', 'done'].map(
      (end) => `execute_tool pay ${end}`,
    ),
  );
});

test('a traceparent counts only if it is well formed', () => {
  const place = { traceId: CALLER.traceId, parentSpanId: CALLER.spanId };
  for (const text of [traceparent, ` ${traceparent.toUpperCase()}\r\n`, `01${traceparent.slice(2)}-more`])
    expect(callerIn({ traceparent: text, tracestate: 'a=b' })).toEqual({ ...place, traceState: 'a=b' });
  const zeroed = ['ab', 'cd'].map((digits) => traceparent.replaceAll(digits, '00'));
  for (const text of [7, '', `${traceparent}-more`, `ff${traceparent.slice(2)}`, ...zeroed])
    expect(callerIn({ traceparent: text })).toBeUndefined();
});

test('a URL and headers are taken as people write them, and a mistake is named without its secret', () => {
  for (const end of ['', '/', '/v1/traces', '/v1/traces/'])
    expect(collectorAt(`HTTP://h/otlp${end}`, {}).url.href).toBe('http://h/otlp/v1/traces');
  const headersOf = (list) => collectorAt('http://h', { OTEL_EXPORTER_OTLP_HEADERS: list }).headers;
  expect(Object.fromEntries(headersOf(' A = Basic%20eA== ,b=c d,\r\n'))).toMatchObject({ a: 'Basic eA==', b: 'c d' });
  for (const list of ['secret', 'a=secret%', 'a=secret%0Ab'])
    expect(() => headersOf(list)).toThrow(/^OTEL_(?!.*secret)/);
  expect(() => collectorAt('localhost:4318', {})).toThrow('such as http://');
  expect(() => collectorAt('http://u:p@h', {})).toThrow('not in the URL');
});

test('the cursor never passes a span that the collector did not take', async () => {
  const { store } = await tracedWorld();
  const page = [200, '<html>', { 'content-type': 'text/html' }];
  const { url, spans, requests } = await receiver(
    [401, '{"message":"no key"}'],
    page,
    [307, '', { location: '/elsewhere' }],
    [503],
  );
  const warnings = [];
  const options = { cursorFile: join(scratch(), 'cursor'), live: false, warn: (text) => warnings.push(text) };
  const send = () => exportSpans(store, collectorAt(url, {}), options);
  for (const said of ['401: no key', 'a web page', '307']) await expect(send()).rejects.toThrow(said);
  expect([await send(), await send(), warnings]).toEqual([12, 0, [expect.stringContaining('503')]]);
  expect([outline(spans), requests.map(({ url }) => url)]).toEqual([OUTLINE, Array(5).fill('/v1/traces')]);
});

test('spans that a collector drops are reported', async () => {
  const { url } = await receiver([200, '{"partialSuccess":{"rejectedSpans":"2","errorMessage":"too old"}}']);
  const warnings = [];
  await exportSpans((await tracedWorld()).store, collectorAt(url, {}), {
    live: false,
    warn: (text) => warnings.push(text),
  });
  expect(warnings).toEqual(['the collector dropped 2 span(s): too old']);
});

test('the command follows the log, and what it had not sent when it was stopped is sent next time', async () => {
  const w = await tracedWorld();
  const { url, spans, requests } = await receiver([429, '', { 'retry-after': '60' }]);
  const args = ['-db', w.location, 'export', '-otlp', url, '-cursor', join(scratch(), 'cursor'), '-follow'];
  const stopped = startCommand('agentrt', args);
  await expect.poll(() => stopped.output.stderr).toContain('trying again');
  stopped.child.kill('SIGTERM');
  expect(await stopped.done).toMatchObject({ code: 0, stdout: 'sent 0 span(s)\n' });

  startCommand('agentrt', args, { env: { OTEL_EXPORTER_OTLP_HEADERS: 'x-key=k', OTEL_SERVICE_NAME: 'shop' } });
  await expect.poll(() => spans.length).toBe(12);
  await w.gate({ policy: allowAll }).call({ key: 'new', tool: 'pay' });
  await expect.poll(() => spans.length).toBe(14);
  const { headers, body } = requests.at(-1);
  expect([headers['x-key'], attributesOf(body.resourceSpans[0].resource)]).toEqual(['k', { 'service.name': 'shop' }]);
  for (const wrong of [['-content'], ['-otlp', 'localhost']])
    expect((await command('agentrt', ['-db', w.location, 'export', ...wrong])).code).toBe(2);
});
