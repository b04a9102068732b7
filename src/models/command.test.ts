import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isAlive } from '../../test/support/team.ts';
import { scratch } from '../../test/support/scratch.ts';
import { shellWord } from '../core/index.ts';
import { chooseModel, missingProgram, modelOf, splitCommandLine } from './choose.ts';

/** A stand-in under the name `program`, alone on the PATH. It records how it was called, and then runs `code`. */
function standIn(program: string, setting: string, code: string) {
  const root = scratch({
    [program]: `#!${process.execPath}
      const fs = require('node:fs');
      const call = { args: process.argv.slice(2), cwd: process.cwd(), files: fs.readdirSync('.'), env: process.env, prompt: fs.readFileSync(0, 'utf8') };
      fs.writeFileSync(__dirname + '/call.json', JSON.stringify(call));
      ${code}`,
  });
  chmodSync(join(root, program), 0o755);
  const model = modelOf(chooseModel(setting, root, { PATH: root }));
  const pieces: string[] = [];
  return {
    root,
    pieces,
    generate: (content = 'hello', signal = new AbortController().signal) =>
      model.generate({ messages: [{ role: 'user', content }] }, { signal, onText: (piece) => pieces.push(piece) }),
    call: () => JSON.parse(readFileSync(join(root, 'call.json'), 'utf8')),
  };
}
const printing = (value: object) => `console.log(${JSON.stringify(JSON.stringify(value))})`;

test('cmd: runs without a shell, in the project, with a 1 MB prompt on stdin', async () => {
  const { root, generate, call } = standIn('m', `cmd:m "two words" '' $HOME; a\\ b "q\\"" *`, 'console.log("fine")');
  expect(await generate('x'.repeat(1_000_000))).toEqual({ text: 'fine\n' });
  expect(call()).toMatchObject({ args: ['two words', '', '$HOME;', 'a b', 'q"', '*'], cwd: root });
  expect(call().prompt).toContain('x'.repeat(1_000_000));
});

test('any argv survives being quoted and split', () => {
  fc.assert(
    fc.property(
      fc.array(fc.string()),
      (argv) => void expect(splitCommandLine(argv.map(shellWord).join(' '))).toEqual(argv),
    ),
  );
});

const streamed = (delta: object) => printing({ type: 'stream_event', event: { delta } });
const success = (result: string, more = {}) => printing({ type: 'result', subtype: 'success', result, ...more });

test('claude runs in an empty folder with all of its own off, streams, and its usage is read', async () => {
  const usage = { input_tokens: 3, cache_read_input_tokens: 100, cache_creation_input_tokens: 20, output_tokens: 7 };
  const code = [
    streamed({ type: 'thinking_delta', thinking: 'Hm.' }),
    streamed({ type: 'text_delta', text: 'hi' }),
    success('hi', { total_cost_usd: 0.25, usage }),
  ];
  const { generate, call, pieces } = standIn('claude', 'claude:opus', code.join('\n'));
  expect(await generate()).toEqual({
    text: 'hi',
    usage: { inputTokens: 123, cachedInputTokens: 100, cacheWriteTokens: 20, outputTokens: 7, costUsd: 0.25 },
  });
  expect(pieces).toEqual(['hi']);
  const { args, files, env, cwd } = call();
  expect(args.join('|')).toMatch(/\|--safe-mode\|--tools\|\|--strict-mcp-config\|.*\|--model\|opus$/);
  expect(env).toMatchObject({ CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1', CLAUDE_CODE_MAX_RETRIES: '0' });
  expect([files, existsSync(cwd)]).toEqual([[], false]);
});

test.each([
  ['cut_off', success('It is safe unless', { stop_reason: 'max_tokens' })],
  ['cut_off', `${success('It exceeded the 64000 output token maximum', { is_error: true })}; process.exitCode = 1`],
  ['cut_off', `${streamed({ stop_reason: 'max_tokens' })}; ${success('safe to open.', { stop_reason: 'end_turn' })}`],
  ['refused', success('No.', { stop_reason: 'refusal' })],
])("claude's reply is %s: %s", async (reason, code) => {
  expect((await standIn('claude', 'claude', code).generate()).incomplete).toEqual({ reason });
});

/** An `llm` that replies, and then runs `onLogs` when it is asked for its log. */
const llm = (onLogs: string) =>
  standIn('llm', 'llm:small', `if (call.args[0] === 'logs') { ${onLogs} } else console.log(call.args.join(' '))`);

test('llm gets only flags that old versions have, and a log of its own that is removed', async () => {
  const { generate, call } = llm(printing([{ input_tokens: 12, output_tokens: 3 }]));
  expect(await generate()).toEqual({
    text: '-m small --no-stream --log --database reply.db\n',
    usage: { inputTokens: 12, outputTokens: 3 },
  });
  expect(existsSync(call().cwd)).toBe(false);
});

test.each([
  [{ choices: [{ finish_reason: 'length' }] }, 'cut_off'],
  [{ stop_reason: 'max_tokens' }, 'cut_off'],
  [{ candidates: [{ finishReason: 'MAX_TOKENS' }] }, 'cut_off'],
  [{ incomplete_details: { reason: 'max_output_tokens' } }, 'cut_off'],
  [{ choices: [{ finish_reason: 'content_filter' }] }, 'refused'],
  [{ choices: [{ finish_reason: 'error' }] }, 'failed'],
  [{ choices: [{ finish_reason: 'stop', message: { content: '{"finish_reason":"length"}' } }] }, undefined],
  [null, undefined],
])('with %j in the log of llm, the reply is incomplete: %s', async (logged, reason) => {
  expect((await llm(printing([{ response_json: logged }])).generate()).incomplete?.reason).toBe(reason);
});

test('a reply of llm is not used if its log cannot be had', async () => {
  await expect(llm('process.exit(1)').generate()).rejects.toThrow('did not say how its reply ended');
});

test.each([
  ['Error: Error code: 429 - slow down', { kind: 'rate_limit', retryable: true }],
  ['Error: Connection error.', { retryable: true }],
  ["Error: This model's maximum context length is 8192 tokens", { kind: 'prompt_too_long', retryable: false }],
])("a program's words say how its failure is handled: %s", async (words, handling) => {
  const { generate } = standIn('m', 'cmd:m', `console.error(${JSON.stringify(words)}); process.exit(1)`);
  await expect(generate()).rejects.toMatchObject(handling);
});

test.each([
  [
    printing({ type: 'result', subtype: 'success', is_error: true, result: 'Not logged in' }),
    /Not logged in.*run claude yourself to log in/,
    false,
  ],
  [
    printing({ type: 'result', subtype: 'success', is_error: true, result: 'API Error', api_error_status: 529 }),
    /API Error/,
    true,
  ],
  [printing({ type: 'result', subtype: 'error_max_turns', errors: ['too many turns'] }), /too many turns/, false],
  [printing({ type: 'result', subtype: 'success', result: '' }), /printed no reply/, false],
  ['', /printed no reply/, false],
  [
    'console.log("an answer"); console.error("\\x1b[31mError: boom\\n  at x"); process.exit(3)',
    /exited with 3 \(Error: boom\)/,
    false,
  ],
  ['for (;;) { try { fs.writeSync(1, "x".repeat(65536)) } catch {} }', /over 8 MiB/, false],
])('an error result or empty output is a failure: %s', async (code, message, retryable) => {
  await expect(standIn('claude', 'claude', code).generate()).rejects.toMatchObject({
    message: expect.stringMatching(message),
    retryable,
  });
});

test('a missing program is one sentence', async () => {
  const { root, generate } = standIn('other', 'claude', '');
  await expect(generate()).rejects.toThrow(
    'the model program "claude" was not found; install it, or choose another model',
  );
  expect(
    ['claude', 'cmd:other', 'cmd:./other'].map((setting) => missingProgram(chooseModel(setting, root, { PATH: root }))),
  ).toEqual(['claude', undefined, undefined]);
});

test('an abort ends the whole process group', async () => {
  const code = `const { pid } = require('node:child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']);
    process.on('SIGTERM', () => {});
    fs.writeFileSync('pids', JSON.stringify([pid, process.pid]))`;
  const { root, generate } = standIn('m', 'cmd:m', code);
  const abort = new AbortController();
  const generating = generate('hello', abort.signal);
  const pids = () => JSON.parse(readFileSync(join(root, 'pids'), 'utf8'));
  await expect.poll(() => pids().map(isAlive)).toEqual([true, true]);
  abort.abort(new Error('enough'));
  await expect(generating).rejects.toThrow('enough');
  await expect.poll(() => pids().map(isAlive)).toEqual([false, false]);
});

test.each([
  ['clade', 'did you mean claude?'],
  ['gpt-4', 'choose builtin, claude'],
  ['ollama', 'needs the name of a model'],
  ['llm:--help', 'needs the name of a model'],
  ['cmd:', 'needs a command line'],
  ['cmd:a "b', 'not closed'],
  ['openai:x', 'set OPENAI_API_KEY'],
])('the setting %j is refused', (setting, message) => {
  expect(() => chooseModel(setting, '/', {})).toThrow(message);
});
