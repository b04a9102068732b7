import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { streamingModel, toolCalls } from '../support/streaming-model.ts';
import { agentFile, script, team, write } from '../support/team.ts';

const READER = agentFile('permissions: { read: ["*.md"] }', 'openai:m');
const readFile = (path: string) => ({ tool: 'read_file', args: { path } });
const range = (length: number) => Array.from({ length }, (_, n) => n);
const textOf = ({ tools, messages }) => JSON.stringify([tools, messages]).slice(0, -2);
const resultsIn = ({ messages }) => messages.filter(({ role }) => role === 'tool');

/** Asks a question that reads these files one at a time. Says of each later prompt if it begins with the last one. */
async function prefixesKept(sizes: number[]) {
  const file = (size: number, n: number) => `Line of file ${n}, with "a few" more words.\n`.repeat(size).slice(0, size);
  const { startAsk } = team({ a: READER }, Object.fromEntries(sizes.map((size, n) => [`${n}.md`, file(size, n)])));
  const { env, requests } = await streamingModel(...sizes.map((_, n) => [toolCalls(readFile(`${n}.md`))]), ['Done.']);
  expect(await startAsk(['a', 'QUESTION'], { env }).done).toMatchObject({ code: 0 });
  for (const [n, size] of sizes.entries()) {
    expect(resultsIn(requests[n + 1]).at(-1).content).toContain(file(size, n));
    expect(requests[n + 1].messages[1].content).toContain('QUESTION');
  }
  return sizes.map((_, n) => textOf(requests[n + 1]).startsWith(textOf(requests[n])));
}

test('in a run of 20 reads of 1 to 16 KB, all of each prompt is a prefix of the next', async () => {
  expect(await prefixesKept(range(20).map((n) => 1000 + ((n * 7) % 16) * 1000))).toEqual(Array(20).fill(true));
});

test('20 reads that are twice the budget are cut only a few times', async () => {
  const cuts = (await prefixesKept(Array(20).fill(20_000))).filter((isKept) => !isKept);
  expect(cuts.length).toBeGreaterThan(0);
  expect(cuts.length).toBeLessThanOrEqual(2);
});

test('five reads asked for at once take one model call, and cached tokens have their own price', async () => {
  const price = 'price: { input: 10, output: 100, cachedInput: 1 }';
  const { startAsk, agentrt } = team(
    { a: agentFile(`permissions: { read: ["*.md"] }\n${price}`, 'openai:m') },
    Object.fromEntries(range(5).map((n) => [`${n}.md`, `text ${n}`])),
  );
  const { env, requests } = await streamingModel([toolCalls(...range(5).map((n) => readFile(`${n}.md`)))], ['Done.']);
  const answer = JSON.parse((await startAsk(['a', 'q', '--json'], { env }).done).stdout);
  expect(requests[0].messages[0].content).toContain('read files that match: "*.md"');
  expect(resultsIn(requests[1])).toMatchObject(
    range(5).map((n) => ({ tool_call_id: `call_${n}`, content: expect.stringContaining(`text ${n}`) })),
  );
  const { run, steps_total } = JSON.parse((await agentrt('show', answer.run_id, '-json')).stdout);
  expect(steps_total).toBe(6);
  expect(run).toMatchObject({ model_calls: 2, input_tokens: 2000, cached_input_tokens: 800, output_tokens: 100 });
  expect(run.cost_usd).toBeCloseTo((1200 * 10 + 800 * 1 + 100 * 100) / 1e6, 9);
});

test('G4: kills and approvals in the middle of a turn lose and repeat no call, and the turn goes back as it came', async () => {
  const marks = range(30).map((n) => `out/${n}`);
  const mark = (path: string) => ({ tool: 'edit_file', args: { edits: [{ path, old: 'marks:', new: 'marks:X' }] } });
  const calls = [...marks.slice(0, 15).map(mark), write('out/a'), ...marks.slice(15).map(mark), write('out/b')];
  const front = 'tools: [edit_file, write_file]\npermissions: { write: ["out/*"] }\nauto: [{ tool: edit_file }]';
  const { startAsk, ask, approvalOf, agentrt, read, exists, put } = team(
    { a: agentFile(front, 'openai:m') },
    Object.fromEntries(marks.map((path) => [path, 'marks:'])),
  );
  const reasoning = { reasoning_content: 'Hm.', reasoning_details: [{ type: 'encrypted', data: 'SIGNED', index: 0 }] };
  const { env, requests } = await streamingModel([reasoning, 'All at once.', toolCalls(...calls)], ['Done.']);
  const id = (await ask('a', 'q', '--async')).stdout.trim();
  const marked = () => marks.filter((path) => read(path) !== 'marks:').length;

  /** Serves the question, and kills its server once `isTime` or an approval has come. Gives what it printed. */
  async function serveUntil(isTime = () => false): Promise<string> {
    const asking = startAsk(['wait', 'a', id], { env });
    const isWaiting = () => asking.output.stderr.includes('Waiting for a decision.');
    await expect.poll(() => isTime() || isWaiting(), { interval: 1 }).toBe(true);
    asking.child.kill('SIGKILL');
    const { stderr } = await asking.done;
    if (!isWaiting() || !stderr.includes('interrupted_side_effect')) return stderr;
    // The last kill came in the midst of an edit. A person looks at the file, and says.
    const [path] = /out\/\d+/.exec(stderr);
    const decide = await approvalOf(asking);
    await (read(path) === 'marks:' ? decide('approve') : decide('resolve', '-happened'));
    return serveUntil(isTime);
  }

  for (const [before, path] of [
    [0, 'out/a'],
    [15, 'out/b'],
  ] as const) {
    for (const count of [2, 7]) await serveUntil(() => marked() >= before + count);
    const stderr = await serveUntil();
    expect([marked(), exists(path)]).toEqual([before + 15, false]);
    // Neither reaches a run that has begun, so its prompt stays the same.
    put({ 'agents/a/AGENT.md': `${agentFile(front, 'openai:m')}${path}`, 'agents/a/memory.md': path });
    const decide = await approvalOf({ output: { stderr } });
    await decide('approve');
  }
  expect(await startAsk(['wait', 'a', id], { env }).done).toMatchObject({ code: 0 });

  expect(marks.map(read)).toEqual(marks.map(() => 'marks:X'));
  expect(read('out/a') + read('out/b')).toBe('text\ntext\n');
  expect(requests).toHaveLength(2);
  expect(textOf(requests[1]).startsWith(textOf(requests[0]))).toBe(true);
  const sent = toolCalls(...calls).tool_calls.map(({ index: _index, ...call }) => call);
  expect(requests[1].messages[2]).toEqual({
    role: 'assistant',
    content: 'All at once.',
    ...reasoning,
    tool_calls: sent,
  });
  expect(resultsIn(requests[1]).map(({ tool_call_id }) => tool_call_id)).toEqual(sent.map((call) => call.id));
  expect((await agentrt('verify', '-state')).code).toBe(0);
});

test('a turn is in no view, export or log, and prune erases it from the disk', async () => {
  const { root, startAsk, agentrt } = team({ a: READER }, { 'README.md': 'hello' });
  const { env } = await streamingModel(
    [{ reasoning_content: 'PRIVATE apart' }, '<think>PRIVATE inline</think>', toolCalls(readFile('README.md'))],
    ['{"tool": "PRIVATE and broken'],
    ['PRIVATE before a lone tag</think>Done.'],
  );
  const { run_id: runId, answer } = JSON.parse((await startAsk(['a', 'q', '--json'], { env }).done).stdout);
  expect(answer).toBe('Done.');
  const views = [['export'], ['runs'], ['show', runId, '-full'], ['show', runId, '-json'], ['events', runId, '-json']];
  for (const view of views) {
    const { code, stdout } = await agentrt(...view);
    expect([code, stdout.includes(runId.slice(0, 12)) || stdout.includes('read_file')]).toEqual([0, true]);
    expect(stdout).not.toContain('PRIVATE');
  }
  const holders = () =>
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes('PRIVATE'))
      .map(({ name }) => name.replace(/-wal$/, ''));
  expect(new Set(holders())).toEqual(new Set(['runs.db']));
  expect((await agentrt('prune', '-before', new Date(Date.now() + 1000).toISOString())).code).toBe(0);
  expect(holders()).toEqual([]);
  expect((await agentrt('verify', '-state')).code).toBe(0);
});

test('a call that was only thought of does not run, and one in markup does', async () => {
  const { ask, list } = team({
    a: agentFile('tools: [write_file]\npermissions: { write: ["out/*"] }\nauto: [{ tool: write_file }]'),
  });
  const markup =
    '<function=write_file><parameter=path>out/meant</parameter><parameter=content>1</parameter></function>';
  const asked = await ask('a', script(`${JSON.stringify(write('out/dropped'))}\nNo.</think>${markup}`, 'Done.'));
  expect(asked.stdout).toMatch(/^ANSWER: Done\.\n/);
  expect(list('out')).toEqual(['meant']);
});

test('a run that release 0.1 left waiting carries on', async () => {
  const id = 'ask-20261226-164605-988e3nd9kzw';
  const question = { version: 1, id, from: 'human', to: 'a', type: 'question', body: 'Note how long cooling takes.' };
  const front = 'tools: [read_file, write_file]\npermissions: { read: ["*.md"], write: ["out/**"] }';
  const { root, startAsk, approvalOf, agentrt, read } = team(
    { a: agentFile(front, 'openai:m') },
    { [`agents/a/inbox/${id}.json`]: JSON.stringify(question), 'README.md': 'Changed since.' },
  );
  mkdirSync(join(root, '.agentrt'));
  const stored = readFileSync(join(import.meta.dirname, 'waiting-0.1.sql'), 'utf8');
  new Database(join(root, '.agentrt/runs.db')).exec(stored).close();
  const { env, requests } = await streamingModel([toolCalls(readFile('README.md'))], ['Noted.']);

  const asking = startAsk(['wait', 'a', id], { env });
  const decide = await approvalOf(asking);
  await decide('approve');
  expect(await asking.done).toMatchObject({ code: 0, stdout: expect.stringContaining('ANSWER: Noted.') });
  expect(read('out/note.md')).toBe('A day.\n');
  expect(requests[0].messages.map(({ role }) => role).join(' ')).toBe(
    'system user assistant tool assistant user assistant tool',
  );
  expect(resultsIn(requests[0])[0].content).toContain('Cooling takes a day.');
  expect(textOf(requests[1]).startsWith(textOf(requests[0]))).toBe(true);
  expect((await agentrt('verify', '-state')).code).toBe(0);
});
