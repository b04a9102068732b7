// What arrives over a connection, or on a command line.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applySettings, parseSetting } from '../../src/cli/agentrt/amend.ts';
import { filterOf, parseTime, runStatusIn } from '../../src/cli/agentrt/filters.ts';
import { parseJson } from '../../src/core/index.ts';
import { traceIn } from '../../src/integrations/proxy/caller.ts';
import { parseExactly, stringifyExactly } from '../../src/mcp/exact-numbers.ts';
import { readChatReply } from '../../src/models/chat-reply.ts';
import { jsonLinesIn } from '../../src/models/http.ts';
import { wordsSoFar } from '../../src/models/streamed.ts';
import { parseTargets } from '../../src/notify/targets.ts';
import { callerIn } from '../../src/operator/otlp/span.ts';
import { isTraceparent, requestFrom, ROUTES } from '../../src/service/requests.ts';
import { parseAddress } from '../../src/transport/nats/address.ts';
import { DEEP, expectOurs, fuzz, jsonLike, readOrRefuse, runs, textLike, valueLike } from './fuzz.ts';

test('a request to the gate is refused, or read as it was sent', () => {
  const call = { key: 'k', scope: 's', tool: 'pay', args: { usd: 1 }, wait_ms: 1, ttl_ms: 1, needs_approval: true };
  const bodies = jsonLike(call, { token: 't', status: 'done', result: 1 }, { run_id: 'a'.repeat(32) }, { key: 'k' });
  return fuzz(bodies, 200, (text) => {
    const read = ROUTES.flatMap((route) => readOrRefuse(() => requestFrom(route, Buffer.from(text))) ?? []);
    for (const request of read) expect(request).toEqual(JSON.parse(new TextDecoder().decode(Buffer.from(text))));
    return read.length;
  });
});

test('a long number is no key', () => expect(() => parseExactly('{9007199254740993 :1}')).toThrow(SyntaxError));

test('the exact reader takes just what JSON.parse takes, with the same meaning', () =>
  fuzz(textLike('{"a":[9007199254740993,-0.12345678901234567890e3,"\\"12345678901234567"],"b":1}'), 500, (text) => {
    const expected = parseJson(text);
    if (expected === undefined) return void expect(() => parseExactly(text)).toThrow(SyntaxError);
    expect(JSON.stringify(JSON.parse(stringifyExactly(parseExactly(text))))).toBe(JSON.stringify(expected));
    return true;
  }));

test('a traceparent that the gate takes is passed on by the proxy, and becomes the parent of a span', () =>
  fuzz(
    textLike(`00-${'a1'.repeat(16)}-${'b2'.repeat(8)}-01`, `01-${'0'.repeat(32)}-${'1'.repeat(16)}-00-x`),
    300,
    (text) => {
      const [caller, passed] = [callerIn({ traceparent: text }), traceIn({ traceparent: text })];
      if (caller) expect(`${caller.traceId}-${caller.parentSpanId}`).toMatch(/^(?!0+-)[\da-f]{32}-(?!0+$)[\da-f]{16}$/);
      if (passed) expect(passed.traceparent).toMatch(/^[!-~]+$/);
      if (isTraceparent(text)) expect([caller.traceId, passed.traceparent]).toEqual([text.split('-')[1], text]);
      return isTraceparent(text);
    },
  ));

/** A response whose body arrives `size` bytes at a time. */
function inPieces(text: string, size: number) {
  const bytes = Buffer.from(text);
  const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );
  return new Response(ReadableStream.from(pieces), { headers: { 'content-type': 'text/event-stream' } });
}

test("a model's stream gives the same reply or refusal wherever it is cut into packets", async () => {
  const call = { index: 0, id: 'c', function: { name: 'pay', arguments: '{"usd":' } };
  const chunks = [
    { choices: [{ delta: { role: 'assistant', content: 'é', tool_calls: [call] } }] },
    {
      choices: [{ delta: { content: [{ type: 'text', text: 'b' }], tool_calls: [{ function: { arguments: '1}' } }] } }],
    },
    { choices: [{ delta: {}, finish_reason: 'stop' }], usage: { prompt_tokens: 1, total_tokens: 2 } },
  ];
  const events = (list) => `${list.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`;
  const whole = { choices: [{ message: { content: 'a', tool_calls: [call] }, finish_reason: 'length' }] };
  const bodies = fc.oneof(
    textLike(events(chunks)),
    valueLike(chunks).map(events),
    jsonLike(whole, { error: { message: 'no', code: 429 } }),
  );
  const asked = {
    name: 'openai:m',
    endpoint: { provider: 'openai', model: 'm', url: new URL('http://model.test'), urlVariable: 'URL' },
    request: { messages: [], tools: [{ name: 'pay', inputSchema: { type: 'object' } }] },
  };
  const read = (text: string, size: number) =>
    readChatReply(asked, inPieces(text, size), {}).then(
      (reply) => [reply.text, reply.toolCalls?.map(({ tool, args }) => [tool, args]), reply.incomplete, reply.usage],
      expectOurs,
    );
  expect(await read(events(chunks).replace('"é"', DEEP), 1e6)).toBeUndefined();
  expect(await read('{"error":{"code":{"toString":1}}}', 1e6)).toBeUndefined();
  await fuzz(fc.tuple(bodies, fc.integer({ min: 20, max: 99 })), 150, async ([text, size]) => {
    const reply = await read(text, 1e6);
    expect(await read(text, size)).toEqual(reply);
    return reply;
  });
});

test('lines of JSON come out whole wherever they are cut into packets', async () => {
  const values = fc.array(fc.dictionary(fc.string({ unit: 'binary' }), fc.jsonValue({ maxDepth: 1 }), { maxKeys: 2 }));
  const property = fc.asyncProperty(values, fc.integer({ min: 9, max: 99 }), async (list, size) => {
    const lines = list.map((value) => JSON.stringify(value));
    const read = [];
    for await (const line of jsonLinesIn(inPieces(lines.join('\n'), size))) read.push(line);
    expect(read).toEqual(lines);
  });
  await fc.assert(property, runs(30));
});

test('of an answer that is still arriving, only its beginning is shown', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), fc.nat(60), (answer, length) => {
    const shown = wordsSoFar(JSON.stringify({ answer }).slice(0, length));
    expect(answer.slice(0, shown.length)).toBe(shown);
  });
  fc.assert(property, runs(200));
});

test('-notify and --transport are read or refused, and no refusal quotes the secret', async () => {
  const refused = (error) => (
    expect(error.message.replace(/as in .*?\/TOPIC$/, '')).not.toContain('hunter2'),
    expectOurs(error)
  );
  await fuzz(textLike('desktop, https://ntfy.test:80/hunter2,slack:#a', 'http://a.test/b/hunter2'), 300, (text) =>
    parseTargets([text], { secretIn: () => undefined }).catch(refused),
  );
  await fuzz(textLike('nats://a:hunter2@b.test:1, tls://c.test'), 200, (text) =>
    Promise.resolve(text).then(parseAddress).catch(refused),
  );
});

test('filters are read or refused, and a time reads back', async () => {
  await fuzz(textLike('2026-02-28', '2026-12-31T23:59:59.5+01:00', '2h', 'waiting-for-run'), 300, (text) => {
    const time = parseTime(text);
    if (time) expect(parseTime(time.toISOString())).toEqual(time);
    return [() => filterOf({ since: text }), () => runStatusIn({ status: text })].some((read) => readOrRefuse(read));
  });
});

test('-set is refused, or changes only the argument that it names', () => {
  const args = { usd: 1, to: { name: 'a' }, items: [1, 2] };
  expect(() => applySettings(args, [['usd', '1e999']])).toThrow(/^usd .*Infinity/);
  return fuzz(textLike('usd=100', 'to.name=b', 'items.1=3', 'items=[1]'), 400, (text) => {
    const amended = readOrRefuse(() => applySettings(args, [parseSetting(text)]));
    for (const name of amended ? Object.keys(args) : [])
      if (!text.trim().startsWith(name)) expect(amended.args[name]).toEqual(args[name]);
    return amended;
  });
});
