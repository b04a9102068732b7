import { cpSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository, start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';

test('the demonstration answers from the docs, files one note a run after approval, and leaves git clean', async () => {
  const root = scratch();
  const git = (line: string) => start('/bin/sh', ['-c', line], { cwd: root, env: { PATH: '/usr/bin:/bin' } }).done;
  for (const path of ['docs', 'scripts', '.gitignore', 'agents/guide/AGENT.md'])
    cpSync(join(repository, path), join(root, path), { recursive: true });
  symlinkSync(join(repository, 'dist'), join(root, 'dist'));
  await git('git init -q && git add -A');
  const demo = (...args: string[]) =>
    start(process.execPath, [join(root, 'scripts/demo.mjs'), ...args], { env: { ASK_MODEL: 'cmd:absent' } }).done;

  const first = await demo();
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining('APPROVAL WAITING') });
  expect(first.stdout).toMatch(
    /approving for the demonstration[^]*ANSWER: [^]*side effect[^]*REFS:\n- \S+\.md:\d+[^]*written once[^]*intact/,
  );
  expect((await demo('How is memory distilled?')).stdout).toMatch(/REFS:[^]*- docs\/ask\.md:\d+/);
  expect(await demo('xyzzy plugh')).toMatchObject({ code: 0, stdout: expect.stringContaining('No note was written') });
  expect(readdirSync(join(root, 'notes'))).toHaveLength(2);
  expect((await git('git ls-files --others --modified --exclude-standard')).stdout).toBe('');
});
