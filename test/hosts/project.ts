// A project with the hook installed, and a look at its database.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { approveShown, listConversation, listPending, listRuns, showRun } from '../../src/operator/index.ts';
import { openExisting } from '../../src/store/index.ts';
import { command, start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';

export const PATH = [dirname(process.execPath), '/usr/bin', '/bin'].join(':');
export const SETTINGS = {
  claude: '.claude/settings.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
};
export const SECRET = 'hunter2-not-for-models';

export const FILES = {
  'package.json': '{ "scripts": { "test": "node --test" } }\n',
  'src/sum.js': 'exports.sum = (a, b) =>\n  a - b;\n',
  'src/sum.test.js':
    "require('node:test')('adds', () => require('node:assert').equal(require('./sum').sum(1, 2), 3));\n",
  '.env': `TOKEN=${SECRET}\n`,
  '.envrc': `export TOKEN=${SECRET}\n`,
};

export async function hookedProject(host: string, files: Record<string, string> = {}, flags: string[] = []) {
  const root = scratch({ ...FILES, ...files });
  const remote = scratch();
  const git = (cwd: string, ...args: string[]) =>
    execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe', env: { PATH, HOME: remote } }).trim();
  git(remote, 'init', '--bare', '-b', 'main');
  git(root, 'init', '-b', 'main');
  git(root, '-c', 'user.name=T', '-c', 'user.email=t@example.test', 'commit', '--allow-empty', '-m', 'first');
  git(root, 'remote', 'add', 'origin', remote);

  const cli = (...args: string[]) => command('agentrt-hook', args, { cwd: root, env: { PATH } });
  const installed = await cli('install', host, ...flags);
  expect(installed).toMatchObject({ code: 0, stderr: '' });

  async function withStore(work) {
    const store = await openExisting(join(root, '.agentrt/runs.db'));
    return work(store).finally(() => store.close());
  }
  const pending = () => withStore(async (store) => (await listPending(store)).approvals);
  return {
    root,
    remote,
    installed,
    cli,
    withStore,
    pending,
    agentrt: (...args: string[]) => command('agentrt', ['-db', '.agentrt/runs.db', ...args], { cwd: root }),
    read: (path: string) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : undefined),
    pushed: () => git(remote, 'branch', '--list') !== '',
    /** Waits until a call waits. */
    async waiting() {
      await expect.poll(pending).toHaveLength(1);
      return (await pending())[0];
    },
    approve: ({ runId, id, hash }) =>
      withStore((store) => approveShown(store, { runId, approvalId: id, hash, by: 'tester' })),
    /** The calls of the latest conversation, each as its tool and the status of its step. */
    timeline: () =>
      withStore(async (store) => {
        const [latest] = (await listRuns(store)).runs;
        const { runs } = await listConversation(store, latest.id, { offset: 0 });
        const shown = await Promise.all(runs.map(({ id }) => showRun(store, id)));
        return shown.map(({ steps: [step] }) => `${step.tool} ${step.status}`);
      }),
  };
}

/** Plays a host's part, through the very lines that `install` wrote. */
export function hostIn({ root, read }, host: string, session = 'talk') {
  const sh = (line: string, input = '', cwd = root) => start('/bin/sh', ['-c', line], { cwd, env: { PATH }, input });
  const send = (event) =>
    sh(
      JSON.parse(read(SETTINGS[host])).hooks[event.hook_event_name].at(-1).hooks[0].command,
      JSON.stringify({ session_id: session, cwd: root, ...event }),
    );
  /** The reply to an event before a tool: the `reason` of a denial, or any new `input`. */
  async function replyOf({ done }) {
    const { code, stdout, stderr } = await done;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    const { reason, hookSpecificOutput: output } = JSON.parse(stdout || '{}');
    return { reason: reason ?? output?.permissionDecisionReason, input: output?.updatedInput ?? output?.tool_input };
  }
  const eventBefore = (name: string, input, more = {}) => ({
    hook_event_name: host === 'gemini' ? 'BeforeTool' : 'PreToolUse',
    ...{ tool_name: name, tool_input: input, ...more },
  });
  return {
    sh,
    send,
    replyOf,
    eventBefore,
    before: (...call: Parameters<typeof eventBefore>) => replyOf(send(eventBefore(...call))),
  };
}
