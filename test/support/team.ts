import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { command, startCommand, type Options } from './process.ts';
import { scratch, writeFiles } from './scratch.ts';

export const STAND_IN = `cmd:node ${JSON.stringify(join(import.meta.dirname, 'stand-in-model.mjs'))}`;

/** An AGENT.md whose model is the stand-in. */
export const agentFile = (frontMatter = '', model = STAND_IN) =>
  `---\nmodel: ${JSON.stringify(model)}\n${frontMatter}\n---\nYou help.\n`;
export const WRITER = 'tools: [write_file, edit_file, ask]\npermissions: { write: ["out/**"], ask: ["*"] }';

/** A question that makes the stand-in give these replies in turn. See stand-in-model.mjs. */
export const script = (...replies: unknown[]) => `script ${JSON.stringify(replies)}`;
export const write = (path: string) => ({ tool: 'write_file', args: { path, content: 'text\n' } });
export const askAgent = (agent: string, question: string) => ({ tool: 'ask', args: { agent, question } });

/** A zombie is not alive. */
export const isAlive = (pid: number) =>
  /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());

/** A scratch project with these agents, and our commands aimed at it. */
export function team(agents: Record<string, string>, files: Record<string, string> = {}) {
  const root = scratch({
    ...Object.fromEntries(Object.entries(agents).map(([name, text]) => [`agents/${name}/AGENT.md`, text])),
    ...files,
  });
  const exists = (path: string) => existsSync(join(root, path));
  const read = (path: string) => (exists(path) ? readFileSync(join(root, path), 'utf8') : '');
  const lines = (path: string) =>
    read(path)
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const agentrt = (...args: string[]) => command('agentrt', ['-db', '.agentrt/runs.db', ...args], { cwd: root });
  const startAsk = (args: string[], options?: Options) => startCommand('ask', args, { cwd: root, ...options });
  return {
    root,
    exists,
    read,
    agentrt,
    startAsk,
    ask: (...args: string[]) => startAsk(args).done,
    put: (more: Record<string, string>) => writeFiles(root, more),
    list: (path: string) => (exists(path) ? readdirSync(join(root, path)).sort() : []),
    events: () => lines('shared/messages/events.jsonl'),
    /** Each call of the stand-in: `{ agent, prompt, pids }`. */
    calls: () => lines('calls.jsonl'),
    /** Starts `agent-runner`, and waits until `online` are. */
    async runner(args: string[] = [], online = Object.keys(agents)) {
      const started = startCommand('agent-runner', args, { cwd: root });
      for (const name of online) await expect.poll(() => started.output.stderr).toContain(`[${name}] online`);
      return started;
    },
    /** Waits for the approval that an `ask` prints, and gives the function that decides it. */
    async approvalOf({ output }: { output: { stderr: string } }) {
      await expect.poll(() => output.stderr).toContain('Waiting for a decision.');
      const [, runId, id] = [...output.stderr.matchAll(/^decide with: .* approve (\w+) -approval (\w+)$/gm)].at(-1);
      return async (verb: string, ...flags: string[]) =>
        expect(await agentrt(verb, runId, '-approval', id, '-yes', ...flags)).toMatchObject({ code: 0 });
    },
  };
}
