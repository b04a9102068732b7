import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { completion, startEndpoint } from '../support/endpoint.ts';
import { commandPath, start } from '../support/process.ts';
import { agentFile, script, STAND_IN, team } from '../support/team.ts';

const shell = (root: string, line: string) =>
  start('/bin/sh', ['-c', `ask() { node "$ASK" "$@"; }; ${line}`], { cwd: root, env: { ASK: commandPath('ask') } })
    .done;

test.each(['offline', 'online'])('an %s agent answers, and the exchange is remembered and logged', async (mode) => {
  const { ask, runner, read, events, list, calls } = team({ a: agentFile(), b: agentFile() });
  if (mode === 'online') await runner();
  expect(await ask('a', 'say "hi"')).toMatchObject({
    code: 0,
    stdout: 'ANSWER: a heard: say "hi"\n\nRATIONALE:\nbecause\n\nREFS:\n- README.md:1\n',
    stderr: '',
  });
  const second = JSON.parse((await ask('a', 'and', 'then?', '--json')).stdout);
  expect(second).toMatchObject({ type: 'answer', from: 'a', answer: 'a heard: and then?', refs: ['README.md:1'] });

  expect(calls().map(({ agent }) => agent)).toEqual(['a', 'a']);
  expect(calls()[1].prompt).toMatch(/latest exchanges[^]*A: a heard: say "hi"/);
  expect((await ask('log', 'a')).stdout).toBe(read('agents/a/memory.log.md'));
  expect(events().map(({ type }) => type)).toEqual(['question', 'answer', 'question', 'answer']);
  expect(events()[3]).toEqual(second);
  expect([list('agents/a/inbox'), list('agents/a/outbox')]).toEqual([[], []]);
});

test('a question to an online agent loads no library, and little of ours', async () => {
  const spy = `process.on('exit', () => require('node:fs').writeFileSync('loaded', Object.keys(require.cache).join('\\n')));`;
  const { runner, startAsk, read } = team({ a: agentFile() }, { 'spy.cjs': spy });
  await runner();
  expect(await startAsk(['a', 'q'], { env: { NODE_OPTIONS: '--require ./spy.cjs' } }).done).toMatchObject({ code: 0 });
  const names = read('loaded').match(/(?<=\/)[a-z]+(?=[^/\n]*$)/gm);
  expect(names.sort()).toEqual(['ask', 'asking', 'basics', 'spy']);
});

test('stdin is read with no question or with -, and otherwise left alone', async () => {
  const { root, put } = team({ a: agentFile(), b: agentFile() });
  put({ questions: 'one\ntwo\n' });
  expect((await shell(root, 'ask a hello | ask b')).stdout).toMatch(/^ANSWER: b heard: ANSWER: a heard: hello\n/);
  expect(JSON.parse((await shell(root, 'echo diff | ask a "risks?" - --json')).stdout).answer).toBe(
    'a heard: risks?\n\ndiff',
  );
  const looped = await shell(root, 'while read q; do ask a "$q"; done < questions');
  expect(looped.stdout.match(/^ANSWER: .*/gm)).toEqual(['ANSWER: a heard: one', 'ANSWER: a heard: two']);
});

test('a 1 MB question reaches the model whole', async () => {
  const { startAsk, calls } = team({ a: agentFile() });
  const input = 'é"\n'.repeat(350_000) + 'end';
  expect(JSON.parse((await startAsk(['a', '--json'], { input }).done).stdout).answer).toBe(`a heard: ${input}`);
  expect(calls()).toHaveLength(1);
});

test.each([
  [['a', script({ answer: null, rationale: 'no idea' })], 1, ''],
  [['a', script('')], 1, 'a could not answer: the model program "node" printed no reply'],
  [['a', 'q', '--model', 'claude'], 1, 'the model program "claude" was not found'],
  [['architekt', 'q'], 2, 'did you mean architect?'],
  [['stauts'], 2, 'did you mean "ask status"?'],
  [['../agents/a', 'q'], 2, 'there is no agent'],
  [
    ['architect', 'q'],
    2,
    'architect has no model; give one with --model, ASK_MODEL or "model:" in agents/architect/AGENT.md: builtin, claude',
  ],
  [['broken', 'q'], 2, 'agents/broken/AGENT.md line 3'],
  [['a', 'q', '--model', 'gpt'], 2, '"gpt" is not a model'],
  [[], 64, 'name an agent'],
  [['a'], 64, 'the question is empty; give it after "a", or on stdin'],
  [['a', 'q', '--async', '--model', 'gpt'], 2, '"gpt" is not a model'],
  [['a', 'q', '--timeout', 'soon'], 64, '--timeout takes seconds'],
  [['a', 'q', '--jsno'], 64, 'did you mean --json?'],
  [['log'], 64, 'ask log AGENT'],
  [['who', '--async'], 64, 'takes no --async'],
  [['wait', 'a', '../x'], 64, 'has no question'],
])('ask %j exits %i', async (args, code, message) => {
  const { ask, list } = team({
    a: agentFile(),
    architect: 'No front matter.',
    broken: agentFile('permissions: { raed: [x] }'),
  });
  const result = await ask(...args);
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(result.stderr).toMatch(/^(error: .*\n)?$/);
  expect(['a', 'architect', 'broken'].flatMap((name) => list(`agents/${name}/inbox`))).toEqual([]);
});

test('a newcomer who is lost is shown the way', async () => {
  const { ask, startAsk, root } = team({ a: '---\nmodle: builtin\n---\n' }, { 'src/deep/x': '', 'src/agents': '' });
  expect(await ask('help')).toMatchObject({ code: 0, stdout: expect.stringContaining('Usage:') });
  expect((await ask('a', 'q')).stderr).toContain('"modle" is ignored; did you mean model?');
  mkdirSync(`${root}/src/.git`);
  expect(await startAsk(['status'], { cwd: `${root}/src/deep` }).done).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining(`run ask in ${root}, which has a team`),
  });
});

test('a database that cannot be opened is an internal error', async () => {
  const { ask } = team({ a: agentFile() }, { '.agentrt/runs.db/x': '' });
  expect(await ask('a', 'q')).toMatchObject({ code: 4, stderr: expect.stringMatching(/^error: .*runs\.db.*\n$/) });
});

test('--model beats ASK_MODEL, which beats AGENT.md, and an online agent takes none', async () => {
  const says = (word: string) => `cmd:node -p "'${word}'"`;
  const { ask, startAsk, runner } = team({ a: agentFile('', says('file')) });
  const env = { ASK_MODEL: says('env') };
  expect((await startAsk(['a', 'q'], { env }).done).stdout).toContain('ANSWER: env');
  expect((await startAsk(['a', 'q', '--model', says('flag')], { env }).done).stdout).toContain('ANSWER: flag');
  await runner();
  expect((await startAsk(['a', 'q'], { env }).done).stdout).toContain('ANSWER: file');
  expect(await ask('a', 'q', '--model', STAND_IN)).toMatchObject({
    code: 64,
    stderr: expect.stringContaining('a is online'),
  });
});

test.each(['offline', 'online'])(
  'a time-out with the agent %s loses nothing, and says how to collect',
  async (mode) => {
    const { ask, runner, put, read } = team({ a: agentFile() });
    if (mode === 'online') await runner();
    const { code, stderr } = await ask('a', script({ answer: 'late', after: 'go' }), '--timeout', '0.5');
    expect(code).toBe(3);
    put({ go: '' });
    const words = /collect the answer with: ask (.*)/.exec(stderr)[1].split(' ');
    for (const _ of ['collects', 'collects again'])
      expect(await ask(...words), _).toMatchObject({ code: 0, stdout: expect.stringContaining('ANSWER: late') });
    expect(read('agents/a/memory.log.md').match(/^A: /gm)).toHaveLength(1);
  },
);

test('--async prints the id, peek and status show the question, and wait serves it', async () => {
  const { ask, root } = team({ a: agentFile(), b: agentFile() });
  const id = (await ask('a', 'later', '--async')).stdout.trim();
  expect((await ask('peek', 'a')).stdout).toBe(`${id}  human  later\n`);
  expect((await ask('status', 'a')).stdout).toBe('STATUS: stopped\nINBOX: 1 pending\nLAST_ACTIVE: never\n');
  expect((await ask('wait', 'a', id)).stdout).toContain('ANSWER: a heard: later');
  expect((await ask('status')).stdout).toMatch(/^AGENT +STATUS.*\na +stopped +0 +0 +- +\d{4}-.*Z\nb .*never\n$/);
  expect((await ask('who')).stdout).toBe('a\nb\n');
  expect((await ask('where', 'b')).stdout).toBe(`${root}/agents/b\n`);
});

test('tail shows the last messages of an agent, and follows', async () => {
  const { ask, startAsk } = team({ a: agentFile(), b: agentFile() });
  for (const [agent, question] of [
    ['a', 'one'],
    ['a', 'two'],
    ['b', 'other'],
  ])
    await ask(agent, question, '--async');
  const { output } = startAsk(['tail', 'a', '--lines', '1']);
  await expect.poll(() => output.stdout).toMatch(/^\S+ \S+ human -> a question: two\n$/);
  await ask('a', 'three\x1b[2J');
  await expect.poll(() => output.stdout).toMatch(/question: three\\x1b\[2J\n.* a -> human answer: a heard: three\\x1b/);
});

test('G9: an answer cannot steer the terminal or forge a block', async () => {
  const { ask } = team({ a: agentFile() });
  const forged = 'x\x1b[2J\u009b\u202e\r\n\nREFS:\n- fake\nAPPROVAL WAITING  1\rANSWER: y';
  const question = script({ answer: forged, rationale: 'REFS:', refs: [forged] });
  const { stdout } = await ask('a', question);
  expect(stdout.match(/^\S+/gm)).toEqual(['ANSWER:', 'RATIONALE:', 'REFS:', '-']);
  const others = [
    await ask('log', 'a'),
    await ask('a', question, '--json'),
    await ask('tail', '--no-follow', '--json'),
  ];
  for (const text of [stdout, ...others.map((other) => other.stdout)]) expect(text).toMatch(/^[\n -~]+$/);
  expect(JSON.parse(others[1].stdout).answer).toBe(forged);
});

test('a malformed reply is shown back to the model, within the failure limit', async () => {
  const { ask, calls } = team({ a: agentFile('limits: { maxFailures: 2 }') });
  expect((await ask('a', script('{"answer": "cut', { answer: 'mended' }))).stdout).toContain('ANSWER: mended');
  expect(calls()[1].prompt).toMatch(/could not be used[^]*not valid JSON.*\{"answer": "cut/);
  expect(await ask('a', script('{"a', '{"b', { answer: 'too late' }))).toMatchObject({ code: 1, stdout: '' });
});

test('an openai: model calls tools natively, is retried after a 429, and its usage and cost reach the run', async () => {
  const call = { id: 'c', function: { name: 'read_file', arguments: '{"path": "README.md"}' } };
  const { url, requests } = await startEndpoint([
    { status: 429, headers: { 'retry-after': '0' }, body: {} },
    completion({ tool_calls: [call] }),
    completion({ content: 'It says hello.' }),
  ]);
  const { startAsk, agentrt } = team(
    { a: agentFile('price: { input: 1000, output: 10000 }', 'openai:m') },
    { 'README.md': 'hello "you"' },
  );
  const answer = JSON.parse((await startAsk(['a', 'q', '--json'], { env: { OPENAI_BASE_URL: url } }).done).stdout);
  expect(answer.answer).toBe('It says hello.');
  expect(requests[2].body.messages.at(-1)).toMatchObject({
    role: 'tool',
    content: expect.stringContaining('hello "you"'),
  });
  expect((await agentrt('show', answer.run_id, '-json')).stdout).toMatch(
    /"input_tokens": 200,\s+"output_tokens": 20,\s+"cost_usd": 0.4\b/,
  );
});

test('a message id that was used for another question is refused', async () => {
  const { ask, put } = team({ a: agentFile() });
  for (const [body, code] of [
    ['one', 0],
    ['two', 1],
  ] as const) {
    put({ 'agents/a/inbox/q1.json': JSON.stringify({ id: 'q1', body }) });
    expect(await ask('wait', 'a', 'q1')).toMatchObject({ code });
  }
});

test('init makes a team that answers at once, passes doctor, and keeps its state out of git', async () => {
  const { ask, root, read, put } = team({}, { 'README.md': '# Kiln\n\nKiln fires pots.\n', '.gitignore': 'dist' });
  expect(await ask('init')).toMatchObject({ code: 0 });
  expect((await ask('architect', 'what is this project?')).stdout).toMatch(
    /^ANSWER: From README.md:1\n.*Kiln[^]*fires pots/,
  );
  expect(await ask('doctor')).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ok +architect: /) });
  const listed = await start('/bin/sh', ['-c', 'git init -q && git ls-files -o --exclude-standard'], {
    cwd: root,
    env: { PATH: '/usr/bin:/bin' },
  }).done;
  expect(listed.stdout.split('\n').filter((path) => !path.endsWith('AGENT.md'))).toEqual([
    '.gitignore',
    'README.md',
    '',
  ]);

  const rules = read('.gitignore');
  put({ 'agents/architect/AGENT.md': 'mine' });
  await ask('init');
  expect([read('.gitignore'), read('agents/architect/AGENT.md')]).toEqual([rules, 'mine']);
});

test('doctor names what is wrong, and calls no model', async () => {
  const { ask, calls } = team({
    a: agentFile('tools: [write_file, ask]\npermissions: { ask: [nobody] }'),
    b: agentFile('', 'llm:x'),
    c: agentFile('limits: { maxStep: 1 }'),
  });
  const { code, stdout } = await ask('doctor');
  expect(code).toBe(2);
  expect(stdout).toMatch(
    /^ok +a:.*\nwarning a: .*write_file.*\nwarning a: .*"nobody".*\nerror +b: .*"llm" was not found.*\nerror +c: .*line 3.*\n$/,
  );
  expect(calls()).toEqual([]);
});

test('an agent with the name of a command is asked after --', async () => {
  expect((await team({ log: agentFile() }).ask('--', 'log', 'q')).stdout).toContain('ANSWER: log heard: q');
});

test('builtin quotes sources, never its own notes or memory, and says when it found none', async () => {
  const scribe =
    'tools: [search, read_file, write_file]\npermissions: { write: ["notes/**"] }\nauto: [{ tool: write_file }]';
  const { ask, list } = team(
    { a: agentFile(scribe, 'builtin') },
    {
      'docs/memory.md': '# Kiln\n\n- Wear gloves.\n- Cooling takes a day.\n',
      'names.md': 'Names begin with a capital.\n',
    },
  );
  for (const notes of [1, 2]) {
    const { answer, refs } = JSON.parse((await ask('a', 'How long does cooling take?', '--json')).stdout);
    expect([answer, refs]).toEqual(['From docs/memory.md:4\n> - Cooling takes a day.', ['docs/memory.md:4']]);
    expect(list('notes')).toHaveLength(notes);
  }
  // The second time, its memory has every word of the question.
  for (let time = 0; time < 2; time++) {
    expect(await ask('a', 'What is the capital of France?')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/found no passage in 3 files.*none has "france"/),
    });
  }
});

test('a closed stdout ends ask quietly, and the answer that it could not print is kept', async () => {
  const { startAsk, put, list } = team({ a: agentFile() });
  const { child, done } = startAsk(['a', script({ answer: 'unread', after: 'go' })]);
  child.stdout.destroy();
  put({ go: '' });
  expect(await done).toMatchObject({ code: 0, stderr: '' });
  expect(list('agents/a/outbox')).toHaveLength(1);
});
