import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withGroups } from '../../src/integrations/hook/setup/settings-file.ts';
import { command, repository } from '../support/process.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { hookedProject, hostIn, PATH, SETTINGS } from './project.ts';

const THEIRS = { model: 'm', hooks: { Stop: [{ hooks: [{ type: 'command', command: 'say done' }] }] } };
const ours = (hold: number) =>
  new Map(
    ['PreToolUse', 'Stop'].map((event) => [
      event,
      { hooks: [{ command: `hook --agent a --hold ${hold} --parent $PPID --parent $$` }] },
    ]),
  );

test.each([
  ['two spaces', `${JSON.stringify(THEIRS, null, 2)}\n`],
  ['tabs, CRLF and a byte order mark', `\ufeff${JSON.stringify(THEIRS, null, '\t').replaceAll('\n', '\r\n')}`],
  ['comments at the ends', '// Top\n{\n  "model": "m" // Mine\n  /* Last */\n}\n'],
  ['only a comment', '{\n  // Nothing yet\n}\n'],
  ['one line', JSON.stringify(THEIRS)],
  ['comments among hooks', '{ "a": [1,  2], "hooks": {\n  "Stop": [ { "hooks": [] } // Theirs\n  ] // End\n} }'],
  ['a comment', '{\n    // Mine\n    "model": "m"\n}\n'],
])('settings with %s are as they were after two installs and an uninstall', (_, text) => {
  const file = '.gemini/settings.json';
  const once = withGroups(text, file, ours(1));
  expect(once.match(/--hold 1/g)).toHaveLength(2);
  expect(withGroups(once, file, ours(1))).toBe(once);
  expect(withGroups(once, file, ours(2))).toBe(once.replaceAll('--hold 1', '--hold 2'));
  expect(withGroups(once, file, new Map())).toBe(text);
});

test.each(['{ "a": 1, }', '[]', '{ "hooks": [] }', '{ "hooks": { "Stop": {} } }', '{ /* c */ }'])(
  '%s is left alone',
  (text) => {
    expect(() => withGroups(text, '.claude/settings.json', ours(1))).toThrow('.claude/settings.json');
  },
);

const guide = readFileSync(join(repository, 'docs/coding-clis.md'), 'utf8');

test.each(['claude', 'codex', 'gemini'])("the guide's commands gate %s, and uninstall undoes them", async (host) => {
  const root = scratch({ 'a.txt': '' });
  const cli = (...args: string[]) => command('agentrt-hook', args, { cwd: root, env: { PATH } });
  const [, words, starting] = new RegExp(`^agentrt-hook (install ${host})\n(.*)`, 'm').exec(guide);
  const { code, stdout } = await cli(...words.split(' '));
  expect([code, stdout]).toEqual([0, expect.stringContaining(`Start it in this folder with: ${starting}\n`)]);
  expect((await cli('install', host)).stdout).not.toMatch(/^(created|updated)/m);
  expect((await cli('doctor')).stdout).toContain('denied and recorded it');
  expect(guide).toContain(
    readFileSync(join(root, 'agents/coder/AGENT.md'), 'utf8').match(/^tools:[^]*?^ {2}unconfined.*/m)[0],
  );

  expect((await cli('uninstall')).code).toBe(0);
  expect([existsSync(join(root, `.${host}`)), existsSync(join(root, 'agents/coder/AGENT.md'))]).toEqual([false, true]);
  expect(await cli('doctor')).toMatchObject({ code: 1, stdout: expect.stringContaining('is not installed') });
});

const reviewed = (root: string) =>
  ['user_prompt_submit', 'pre_tool_use', 'permission_request', 'post_tool_use', 'stop', 'subagent_stop', 'session_end']
    .map((event) => `[hooks.state."${root}/.codex/hooks.json:${event}:0:0"]\ntrusted_hash = "h"\n`)
    .join('');

test.each([
  [
    'claude',
    () => ({}),
    { '.claude/settings.json': '{ "disableAllHooks": true }' },
    /disableAllHooks is true in .*settings.json/,
  ],
  [
    'codex',
    (root) => ({ '.codex/config.toml': `${reviewed(root)}[projects."${root}"]\ntrust_level = "trusted"\n` }),
    { '.codex/config.toml': 'features.hooks = false' },
    /features.hooks is false in .*config.toml/,
  ],
  [
    'gemini',
    (root) => ({ '.gemini/trustedFolders.json': JSON.stringify({ [root]: 'TRUST_FOLDER' }) }),
    null,
    /hooksConfig.disabled names our hook/,
  ],
])('doctor names what %s still needs, and what turns the hook off', async (host, trust, off, said) => {
  const project = await hookedProject(host);
  const HOME = scratch(trust(project.root));
  const doctor = () => command('agentrt-hook', ['doctor'], { cwd: project.root, env: { PATH, HOME } });
  expect(project.installed.stdout).toMatch(/^(to do|note) .*trust/m);
  await hostIn(project, host).send({
    hook_event_name: host === 'gemini' ? 'BeforeAgent' : 'UserPromptSubmit',
    prompt: 'Hello',
  }).done;
  expect(await doctor()).toMatchObject({ code: 0, stdout: expect.stringContaining('last called it at') });

  if (off) writeFiles(project.root, off);
  else writeFiles(HOME, { '.gemini/settings.json': '{ "hooksConfig": { "disabled": ["agentrt"] } }' });
  expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringMatching(said) });
  writeFiles(project.root, {
    [SETTINGS[host]]: project.read(SETTINGS[host]).replaceAll('AGENTS_DIR=', 'touch ran; AGENTS_DIR='),
  });
  expect((await doctor()).stdout).toContain('is not as install would write it');
  expect(project.read('ran')).toBeUndefined();
});

test("ask doctor does not ask for a model for the hook's agent, while the hook is installed", async () => {
  const { root, cli } = await hookedProject('codex');
  const doctor = () => command('ask', ['doctor'], { cwd: root, env: { PATH } });
  expect(await doctor()).toMatchObject({ code: 0, stdout: expect.stringContaining('coder: governs codex') });
  await cli('uninstall');
  expect(await doctor()).toMatchObject({ code: 2, stdout: expect.stringContaining('coder has no model') });
});
