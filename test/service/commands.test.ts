import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectGate } from '../../src/api/index.ts';
import { parseGateConfig } from '../../src/service/config.ts';
import { addClient, manifestOfGate, removeClient, STARTER_CONFIG } from '../../src/service/index.ts';
import { command } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { startGate } from './gate-process.mjs';

test('init and client add make a config that serves, and verify fails when it widens', async () => {
  const cwd = scratch();
  const config = join(cwd, 'gate.yaml');
  const run = (name, line) => command(name, line.split(' '), { cwd });
  expect((await run('agentrt-gate', 'init')).code).toBe(0);
  expect((await run('agentrt-gate', 'init')).stderr).toContain('there already');
  const token = (await run('agentrt-gate', 'client add bot')).stdout.trim();
  const text = readFileSync(config, 'utf8');
  expect(text).toContain('# With no rule');
  expect(text).not.toContain(token);

  const server = await startGate({ config, db: join(cwd, 'runs.db') });
  onTestFinished(() => server.stop());
  const call = { key: 'k', tool: 'refund', args: { order: 'A', usd: 5 } };
  expect((await connectGate({ url: server.url, token }).begin(call)).status).toBe('permitted');

  await run('agentrt', 'manifest generate --gate gate.yaml --out base.json');
  const verify = () => run('agentrt', 'manifest verify --gate gate.yaml --baseline base.json');
  expect((await verify()).code).toBe(0);
  writeFileSync(config, text.replace('max: 50', 'max: 60').replace('max: 10000', 'max: 20000'));
  await run('agentrt-gate', 'client add bot --another');
  await run('agentrt-gate', 'client add second --tool refund');
  const { code, stdout } = await verify();
  expect(code).toBe(1);
  for (const finding of ['tool.approval.relaxed', 'tool.cap', 'agent.outside.widened', 'agent.added'])
    expect(stdout).toContain(finding);
  const explained = await run('agentrt', 'manifest explain --gate gate.yaml bot refund {"order":"A","usd":9000}');
  expect(explained.stdout).toContain('verdict  deny');
});

test('a config as people type it means the same, and keeps its meaning when a client comes and goes', () => {
  const { text } = addClient(STARTER_CONFIG, 'gate.yaml', { name: 'bot', tools: undefined, another: false });
  const hashOf = (config) => manifestOfGate(parseGateConfig(config, 'gate.yaml')).manifestSha256;
  const typed = text
    .replace('clients:', 'Clients:')
    .replace('token_sha256', 'tokenSha256')
    .replace(/\b[0-9a-f]{64}\b/, (hash) => hash.toUpperCase())
    .replace('effect: read_only', 'Effect: read-only');
  const added = addClient(typed, 'gate.yaml', { name: 'other', tools: ['lookup'], another: false }).text;
  expect(hashOf(added)).not.toBe(hashOf(text));
  expect(hashOf(removeClient(added, 'gate.yaml', 'other'))).toBe(hashOf(text));
});

test('numbers stay as they were typed when a client comes', () => {
  const config = `${STARTER_CONFIG}review: [{tool: refund, when: {order: 007}}]\n`;
  expect(addClient(config, 'gate.yaml', { name: 'bot', tools: undefined, another: false }).text).toContain('007');
});

const hash = 'a'.repeat(64);
test.each([
  ['clients: {a: {token: secret}}', 'does not belong in this file'],
  ['clients: {a: {token_sha256: abc}}', '64 hex digits'],
  [`clients: {a: {token_sha256: ${hash}}, b: {token_sha256: ${hash}}}`, 'has the token of a'],
  [`clients: {a/b: {token_sha256: ${hash}}}`, "a client's name"],
  [`clients: {a: {token_sha256: ${hash}, tools: pai}}`, 'did you mean pay'],
  ['deny: [{tool: pai}]', 'did you mean pay'],
  ['deny: [{tool: pay, when: {uds: {min: 1}}}]', 'has no argument uds'],
  ['review: [{tool: pay, quorum: {count: 2}}]', 'needs "approvers:"'],
  ['limits: {maxWaiting: 0}', 'from 1'],
])('%s is refused at its line', (line, words) => {
  const text = `version: 1\ntools: {pay: {input: {properties: {usd: {type: number}}}}}\n${line}\n`;
  expect(() => parseGateConfig(text, 'gate.yaml')).toThrow(new RegExp(`^gate.yaml line 3: .*${words}`));
});
