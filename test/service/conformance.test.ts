// Runs conformance.json for connectGate. README.md states the format.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { connectGate, defineTool, UnknownOutcomeError } from '../../src/api/index.ts';
import { toWire } from '../../src/remote/index.ts';
import conformance from './conformance.json' with { type: 'json' };

let harness;
beforeAll(async () => {
  const child = spawn(process.execPath, [join(import.meta.dirname, 'harness.mjs')], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  child.on('exit', (code) => code && child.stdout.destroy(new Error('the harness did not start')));
  harness = JSON.parse((await once(child.stdout, 'data'))[0]);
  return async () => void (await once((child.stdin.end(), child), 'exit'));
}, 60_000);

async function control(step) {
  const response = await fetch(harness.control, { method: 'POST', body: JSON.stringify(step) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function filled(value, named) {
  if (Array.isArray(value)) return value.map((item) => filled(item, named));
  if (value && typeof value === 'object')
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, filled(item, named)]));
  if (typeof value !== 'string' || !value.startsWith('$')) return value;
  if (value === '$text') return expect.any(String);
  if (value.startsWith('$one_of ')) return expect.toBeOneOf(value.split(' ').slice(1));
  return value
    .slice(1)
    .split('.')
    .reduce((found, key) => found[key], named);
}

function act(does) {
  if (does.throw) throw new Error(does.throw);
  if (does.unknown) throw new UnknownOutcomeError(does.unknown);
  return does.return_no_json ? new Set() : does.return_bytes ? 'x'.repeat(does.return_bytes) : does.return;
}

function send(step, token, ran) {
  const { key, scope, tool: name, args, wait_ms: waitMs, ttl_ms: ttlMs, retry_ms: retryMs } = step;
  async function execute(given) {
    ran.push(given);
    for (const inner of step.during ?? []) await control(inner);
    return act(step.does);
  }
  const tools = name
    ? [defineTool({ name, description: '', effect: 'remote_mutation', input: { type: 'object' }, execute })]
    : [];
  const gate = connectGate({ url: harness.url, token, tools, retryMs, leaseTtlMs: ttlMs });
  if (step.do === 'renew') return gate.renew(step.token);
  if (step.do === 'report') return gate.report(step.token, { status: step.status, result: step.result });
  return gate[step.do]({ key, scope, tool: name, args, waitMs });
}

test.each(conformance.scenarios.map(({ name, steps }) => [name, steps]))('%s', async (scenario, steps) => {
  const { tokens } = await control({ do: 'start', scenario });
  const named = {};
  for (const written of steps) {
    const step = filled(written, named);
    if (!['call', 'begin', 'peek', 'renew', 'report'].includes(step.do)) {
      await control(step);
      continue;
    }
    const ran = [];
    const sent = send(step, tokens[step.client ?? 'own'], ran);
    if (step.error) await expect(sent).rejects.toMatchObject({ code: step.error });
    else expect((named[step.as] = toWire(await sent))).toMatchObject(step.expect);
    expect(ran).toEqual(step.ran ?? []);
  }
});
