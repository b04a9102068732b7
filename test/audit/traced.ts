// What the tests of `export -otlp` share.
import { UnknownOutcomeError } from '../../src/api/index.ts';
import { scriptedModel } from '../../src/api/testing.ts';
import { call, complete, world } from '../support/world.ts';

export const CALLER = { traceId: 'ab'.repeat(16), spanId: 'cd'.repeat(8) };
export const traceparent = `00-${CALLER.traceId}-${CALLER.spanId}-01`;
export const DAYS_MS = 3 * 24 * 3600_000;

/** An agent's run with a model call, a wait of days and a child; and calls at a gate. All content says "private". */
export async function tracedWorld(kind = 'sqlite') {
  const w = await world(kind);
  const tools = [w.tool({ sensitive: ['card'], execute: () => 'private result' })];
  const replies = [{ text: 'private reply', usage: { inputTokens: 7, outputTokens: 3 } }];
  const model = { ...scriptedModel(replies), name: 'cmd:llm --key private' };
  const agent = {
    async decide({ steps, model }) {
      if (steps.length > 0) return complete('private answer');
      await model.generate({ messages: [{ role: 'user', content: 'private prompt' }] });
      return call('pay', { to: 'private payee', card: 'hunter2' });
    },
  };
  const driver = w.driver({ name: 'clerk', agent, model, tools });
  const { id } = await driver.start('private goal', { context: { traceparent, user: 'private user' } });
  await w.driver({ name: 'helper', script: [complete()] }).start('private errand', { parentRunId: id });
  await w.clock.advance(DAYS_MS);
  await w.approve(id);
  await driver.resume(id);

  const unsure = w.tool({
    effect: 'local_mutation',
    execute: () => Promise.reject(new UnknownOutcomeError('private cause')),
  });
  await w.resolve((await w.gate({ tools: [unsure] }).call({ key: 'private a', tool: 'pay' })).runId, true);
  await w.reject((await w.gate().call({ key: 'private b', tool: 'pay' })).runId, { note: 'private note' });
  await w.gate({ policy: () => ({ outcome: 'deny', reason: 'private rule' }) }).call({ key: 'private c', tool: 'pay' });
  return w;
}

export const spansIn = (request) =>
  request.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));
export const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** Each span as the names from its root down, with its outcome, and "!" if it failed. */
export function outline(spans) {
  function pathOf({ name, parentSpanId }) {
    if (!parentSpanId) return name;
    return `${parentSpanId === CALLER.spanId ? 'caller' : pathOf(spans.find(({ spanId }) => spanId === parentSpanId))} > ${name}`;
  }
  return spans.map((span) =>
    [pathOf(span), attributesOf(span)['agentrt.outcome'], span.status?.code === 2 && '!'].filter(Boolean).join(' '),
  );
}

export const OUTLINE = [
  'caller > invoke_agent clerk > chat cmd:llm',
  'caller > invoke_agent clerk > invoke_agent helper',
  'caller > invoke_agent clerk > execute_tool pay > approval approved',
  'caller > invoke_agent clerk > execute_tool pay > attempt done',
  'caller > invoke_agent clerk > execute_tool pay done',
  'caller > invoke_agent clerk',
  'execute_tool pay > attempt unknown !',
  'execute_tool pay > approval resolved',
  'execute_tool pay done',
  'execute_tool pay > approval rejected',
  'execute_tool pay rejected !',
  'execute_tool pay denied !',
];
