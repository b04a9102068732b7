import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { shellWord } from '../../src/core/index.ts';
import { commandPath, start } from '../support/process.ts';
import { streamingModel, toolCalls } from '../support/streaming-model.ts';
import { agentFile, askAgent, script, team, write } from '../support/team.ts';
import { atTerminal, hasTerminal } from '../support/terminal.ts';

const FRONT = `tools: [read_file, write_file, ask]
permissions: { read: ["*.md"], write: ["out/*"], ask: ["*"] }
price: { input: 10, output: 100, cachedInput: 1 }`;
const AUTO = `${FRONT}\nauto: [{ tool: write_file }]`;
const readFile = (path: string) => ({ tool: 'read_file', args: { path } });

/** The rows that a terminal of 80 columns is left with. Any escape but those that `ask` needs fails the test. */
function screenOf(output: string): string[] {
  const rows = [''];
  let [row, column] = [0, 0];
  // eslint-disable-next-line no-control-regex
  for (const [token] of output.matchAll(/\x1b\[(?:[AK]|(?:[0-2]|3[1-3])m)|[^]/gu)) {
    if (token === '\r') column = 0;
    else if (token === '\n') rows[++row] ??= '';
    else if (token === '\x1b[A') row--;
    else if (token === '\x1b[K') rows[row] = rows[row].slice(0, column);
    else if (!token.startsWith('\x1b[')) {
      expect(token).not.toMatch(/\p{Cc}/u);
      if (column === 80) [rows[++row], column] = ['', 0];
      rows[row] = rows[row].slice(0, column) + token + rows[row].slice(++column);
    }
  }
  return rows;
}

/** The screen as text, with each line that it wrapped whole again. */
const linesOf = (output: string) =>
  screenOf(output)
    .map((row) => (row.length === 80 ? row : `${row}\n`))
    .join('')
    .trimEnd();

describe.skipIf(!hasTerminal)('at a terminal', () => {
  test.each(['offline', 'online'])(
    'an %s agent shows its text as it streams, its calls and its totals',
    async (mode) => {
      const { root, startAsk } = team({ a: agentFile(FRONT, 'openai:m') }, { 'README.md': 'hello' });
      const shown = (text: string) => () => expect.poll(() => linesOf(asking.output.stdout)).toContain(text);
      const calls = toolCalls(readFile('README.md'), readFile('key.pem'), write('out/x'));
      const long = 'and so on '.repeat(150);
      const { env } = await streamingModel(
        [shown('a: thinking ('), '<think>PRIVATE</think>I will', shown('| I will'), ' look.', calls],
        ['{"tool": '],
        [`{"answer": "${long}\\nHalf`, shown('\n| Half'), ' and half.", "rationale": "Why."}'],
      );
      if (mode === 'online') {
        const up = startAsk(['up', 'a'], { env });
        await expect.poll(() => up.output.stderr).toContain('online');
      }
      const asking = atTerminal('ask', ['a', 'q'], { cwd: root, env: mode === 'online' ? {} : env });
      await shown('Approve?')();
      asking.child.stdin.write('y\n');
      const { code, stdout } = await asking.done;
      expect(code).toBe(0);
      expect(stdout).not.toContain('PRIVATE');
      const left = linesOf(stdout).replace(/^or elsewhere: [^]*\[f\]ull: y\n?/m, '[prompt]\n');
      expect(left.replace(/ \(key.pem .*/, '').replace(/^run \w{32}/m, 'run ID')).toBe(`| I will look.
a: read_file README.md: allowed
a: read_file key.pem: denied

a wants to create out/x
  out/x (created, +1)
  + text
origin  out/x: from the model; in no request or result
rule    permissions.write "out/*" permits it, and no auto rule covers it
model   says, and nothing checks it:
        | I will look.
[prompt]
a: write_file out/x: approved
a: reply: sent back (it is not valid JSON with either "tool" or "answer")

ANSWER: ${long}
  Half and half.

RATIONALE:
Why.

REFS:

run ID | changed out/x | 3,000 tokens in (1,600 cached), 150 out | $0.0306`);
    },
  );

  test("G9: a model's control characters stay text, and its words cannot pass for a call", async () => {
    const { root } = team({ a: agentFile(AUTO, 'openai:m') });
    const odd = '\x1b[2J\x1b]0;title\x07\x9b1A\r\b\u202e';
    const streamed = () => expect.poll(() => linesOf(asking.output.stdout)).toContain('\n| a: forged: allowed');
    const calls = toolCalls(readFile(`x${odd}.md`), { tool: `t${odd}`, args: { path: odd } }, write('out/\u202ex'));
    const { env } = await streamingModel([`Text ${odd}\na: forged: allowed`, streamed, calls], [`Done ${odd}.`]);
    const asking = atTerminal('ask', ['a', 'q'], { cwd: root, env });
    const { code, stdout } = await asking.done;
    expect(code).toBe(0);
    expect(stdout).not.toContain('\u202e');
    expect(linesOf(stdout)).toContain("a: read_file 'x\\x1b[2J\\x1b]0;title\\x07\\u009b1A\\r\\x08\\u202e.md': ");
    expect(stripVTControlCharacters(stdout)).not.toMatch(/^a: forged/m);
  });

  test('the work goes to stderr alone, and with TERM=dumb has no escapes', async () => {
    const { root, read } = team({ a: agentFile(AUTO) });
    const line = `node ${shellWord(commandPath('ask'))} a ${shellWord(script(write('out/x'), 'Done.'))} > answer`;
    const env = { SHELL: '/bin/sh', TERM: 'dumb' };
    const { stdout } = await start('/usr/bin/script', ['-qec', line, '/dev/null'], { cwd: root, env, input: null })
      .done;
    expect(read('answer')).toBe('ANSWER: Done.\n\nRATIONALE:\n\nREFS:\n');
    expect(stdout).toMatch(/^a: write_file out\/x: allowed\s+run \w{32} \| changed out\/x \| [\d,]+ tokens in.*\s*$/);
    expect(stdout).not.toContain('\x1b');
  });

  test('the calls and files of the agents that it asked count too, also after a kill', async () => {
    const { root, startAsk, ask, calls, put } = team({ a: agentFile(AUTO), b: agentFile(AUTO) });
    const second = script(write('out/2'), { ...write('out/3'), after: 'go' });
    const question = script(askAgent('b', script(write('out/1'))), askAgent('b', second), 'Done.');
    const id = (await ask('a', question, '--async')).stdout.trim();
    const first = startAsk(['wait', 'a', id]);
    await expect.poll(() => calls().length).toBe(6);
    first.child.kill('SIGKILL');
    await first.done;
    const asking = atTerminal('ask', ['wait', 'a', id], { cwd: root });
    await expect.poll(() => calls().length).toBe(7);
    put({ go: '' });
    const left = linesOf((await asking.done).stdout);
    expect(left.match(/^\w: .*/gm).sort()).toEqual([
      ...Array(2).fill('a: ask b: allowed'),
      ...[1, 2, 3].map((n) => `b: write_file out/${n}: allowed`),
    ]);
    expect(left).toMatch(/changed out\/1, out\/2, out\/3 \|.*$/);
  });

  test('a failed run ends with its totals too, and Ctrl-C leaves no passing rows', async () => {
    const { root } = team({ a: agentFile(AUTO, 'openai:m') });
    const failing = await streamingModel([toolCalls(write('out/x'))]);
    const failed = await atTerminal('ask', ['a', 'q'], { cwd: root, env: failing.env }).done;
    expect(failed.code).toBe(1);
    expect(linesOf(failed.stdout)).toMatch(/could not answer: .*\n\nrun \w+ \| changed out\/x \| 1,000 tokens in.*$/);

    const { env } = await streamingModel(['One\ntwo', () => new Promise(() => {})]);
    const asking = atTerminal('ask', ['a', 'q'], { cwd: root, env });
    await expect.poll(() => linesOf(asking.output.stdout)).toContain('| two');
    asking.child.stdin.write('\x03');
    expect(linesOf((await asking.done).stdout)).toMatch(/^interrupted, but nothing is lost.*$/);
  });
});
