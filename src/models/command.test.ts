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
  return {
    root,
    generate: (content = 'hello', signal = new AbortController().signal) =>
      model.generate({ messages: [{ role: 'user', content }] }, { signal }),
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

test('claude runs in an empty folder with its own tools off, and its usage is read', async () => {
  const usage = { input_tokens: 3, cache_read_input_tokens: 100, cache_creation_input_tokens: 20, output_tokens: 7 };
  const result = { type: 'result', subtype: 'success', is_error: false, result: 'hi', total_cost_usd: 0.25, usage };
  const { generate, call } = standIn('claude', 'claude:opus', printing(result));
  expect(await generate()).toEqual({ text: 'hi', usage: { inputTokens: 123, outputTokens: 7, costUsd: 0.25 } });
  const { args, files, env, cwd } = call();
  expect(args.join('|')).toMatch(
    /^-p\|--output-format\|json\|--tools\|\|--strict-mcp-config\|--disable-slash-commands\|.*\|--model\|opus$/,
  );
  expect([files, env.CLAUDE_CODE_DISABLE_FILE_MENTIONS, existsSync(cwd)]).toEqual([[], '1', false]);
});

test.each([
  ['llm', 'llm:small', ['-m', 'small', '--no-stream', '-n', '-R']],
  ['ollama', 'Ollama: qwen3:8b', ['run', 'qwen3:8b', '--nowordwrap', '--hidethinking']],
])('the %s preset', async (program, setting, args) => {
  const { generate, call } = standIn(program, setting, 'console.log("hi")');
  await generate();
  expect(call().args).toEqual(args);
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
