import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { repository, start } from '../support/process.ts';
import { agentFile, askAgent, script, team, WRITER } from '../support/team.ts';

const env = { PATH: '/usr/bin:/bin' };
const peer = (cwd: string, ...args: string[]) =>
  start('/bin/bash', [join(repository, 'test/support/peer.sh'), ...args], { cwd, env });
const lacksJq = spawnSync('jq', ['--version'], { env }).status !== 0;

describe.skipIf(lacksJq && !process.env.CI)('with a bash peer (needs jq)', () => {
  test('it asks our runner, and a question that it mangles is answered with an error', async () => {
    const { root, runner, events, list } = team({ a: agentFile() });
    await runner();
    expect((await peer(root, 'ask', 'a', 'q1', 'hello').done).stdout).toBe('a heard: hello|because|- README.md:1\n');
    expect((await peer(root, 'ask', 'a', 'q2', 'say "hi"').done).stdout).toMatch(/^null\|the message is malformed/);
    expect((await peer(root, 'ask', 'a', 'q3', 'still there?').done).stdout).toContain('a heard');
    expect(events().map(({ id, type }) => `${id} ${type}`)).toEqual([
      'q1 question',
      'q1 answer',
      'q2 answer',
      'q3 question',
      'q3 answer',
    ]);
    expect(list('agents/a/inbox/.malformed')).toEqual(['q2.json']);
  });

  test('we and our agents ask it, whatever it answers, and can take it down', async () => {
    const { root, ask, exists, events } = team({ a: agentFile(WRITER), b: 'Served by bash.' });
    const { child, done } = peer(root, 'serve', 'b');
    await expect.poll(() => exists('agents/b/.pid')).toBe(true);
    expect((await ask('status', 'b')).stdout).toContain(`PID: ${child.pid}`);
    expect((await ask('b', '{"answer": "yes", "refs": ["r"]}')).stdout).toBe(
      'ANSWER: yes\n\nRATIONALE:\n\nREFS:\n- r\n',
    );
    expect((await ask('b', 'plain words, in two parts')).stdout).toContain('ANSWER: plain words, in two parts\n');
    expect((await ask('a', script(askAgent('b', 'from an agent')))).stdout).toContain('"answer":"from an agent"');
    expect(
      events()
        .map(({ type }) => type[0])
        .join(''),
    ).toBe('qaqaqqaa');
    expect((await ask('down', 'b')).stdout).toBe('b is offline\n');
    expect((await done).signal).toBe('SIGTERM');
  });
});
