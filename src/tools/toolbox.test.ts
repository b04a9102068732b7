import { expect, test } from 'vitest';
import { agentWith } from '../../test/support/toolbox.ts';

test('definitions are the same for every agent and folder', () => {
  const definitions = (text: string) => agentWith(text).tools.map(({ definition }) => definition);
  expect(definitions('permissions: { read: ["docs/**"] }')).toEqual(definitions(''));
});

test('G1: arguments must fit, and a tool that was not declared is denied', async () => {
  const { judge, policy } = agentWith('');
  await expect(judge('read_file', { path: 1 })).rejects.toThrow('args.path must be string');
  await expect(judge('read_file', { path: 'a', mode: 'w' })).rejects.toThrow('additional');
  expect(await policy({ tool: { name: 'write_file' }, args: {} })).toMatchObject({ outcome: 'deny' });
});

test('ask is held to permissions.ask, and returns what it is given', async () => {
  const answer = { answer: 'yes' };
  const { call } = agentWith('tools: [ask]\npermissions: { ask: [product] }', {}, { ask: () => answer });
  expect(await call('ask', { agent: 'product', question: '?' })).toBe(answer);
  await expect(call('ask', { agent: 'admin', question: '?' })).rejects.toThrow('outside permissions.ask');
});

test.each([
  [
    'tools:\n  - search\n  - raed_file',
    'agents/me/AGENT.md line 4: there is no tool "raed_file"; did you mean read_file?',
  ],
  ['auto:\n  - { tool: write_file, when: { file: a } }', 'line 3: auto: a rule for write_file cannot test "file"'],
])('an unknown name stops the agent: %s', (frontMatter, message) => {
  expect(() => agentWith(frontMatter)).toThrow(message);
});
