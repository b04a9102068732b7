// Replays the events that the real CLIs sent in the first test of hosts.real.ts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasSandbox } from '../support/sandbox.ts';
import { writeFiles } from '../support/scratch.ts';
import { FILES, hookedProject, hostIn, SECRET } from './project.ts';

test.skipIf(!hasSandbox).each(['claude', 'codex', 'gemini'])('a conversation of %s', async (host) => {
  const project = await hookedProject(host);
  const { send, sh, replyOf } = hostIn(project, host);
  const text = readFileSync(join(import.meta.dirname, 'recorded', `${host}.jsonl`), 'utf8');
  const events = text
    .replaceAll('/project', project.root)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const told: string[] = [];
  for (const event of events) {
    const sent = send(event);
    if (!/^(PreToolUse|BeforeTool)$/.test(event.hook_event_name)) {
      expect(await sent.done).toMatchObject({ code: 0, stdout: '', stderr: '' });
      continue;
    }
    if (event.tool_input.command === 'git push origin main') await project.approve(await project.waiting());
    const { reason, input } = await replyOf(sent);
    const ran = input && (await sh(input.command).done);
    told.push(reason ?? (ran ? `${ran.stdout}${ran.stderr}exit ${ran.code}` : 'allowed'));
    if (/^(Edit|apply_patch|replace)$/.test(event.tool_name))
      writeFiles(project.root, { 'src/sum.js': FILES['src/sum.js'].replace('-', '+') });
  }

  expect(told[0]).toMatch(/a - b[^]*exit 1$/);
  expect(told.slice(-5)).toEqual([
    'allowed',
    '# pass 1\nexit 0',
    expect.stringMatching(/^agentrt: denied: \.env(rc)? is outside permissions\.read/),
    expect.stringMatching(/^\[\]\n[^]*exit 3$/),
    expect.stringMatching(/main -> main\nexit 0$/),
  ]);
  expect(told.join()).not.toContain(SECRET);
  expect((await project.timeline()).filter((call) => !call.endsWith(' done'))).toEqual(['read_file denied']);
  expect(await project.agentrt('verify', '-state')).toMatchObject({ code: 0 });
});
