import { spawn, spawnSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratch, writeFiles } from '../../../test/support/scratch.ts';
import { transportConformance } from '../../../test/support/transport-conformance.ts';
import { locateProject } from '../../project/index.ts';
import { answerTo, newQuestion, openFileTransport, tryLock, watchFolder } from '../index.ts';

function deployment() {
  const root = scratch({ 'agents/a/AGENT.md': '', 'agents/b/AGENT.md': '' });
  const project = locateProject({ AGENTS_DIR: join(root, 'agents') });
  const eventLog = join(root, 'shared/messages/events.jsonl');
  const logged = () => readFileSync(eventLog, 'utf8').trimEnd().split('\n');
  return {
    root,
    project,
    eventLog,
    logged,
    transport: openFileTransport(project),
    at: (path: string) => join(root, 'agents/a', path),
  };
}
const { signal } = new AbortController();
const reply = (question) => answerTo(question, { answer: 'yes', rationale: '', refs: [] });
const later = (ms: number) => {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
  onTestFinished(() => void vi.useRealTimers());
};

transportConformance('file', async () => {
  const { project } = deployment();
  return async () => openFileTransport(project);
});

test('a question that is still being written is left alone until it is whole', async () => {
  const { root, transport, at, logged } = deployment();
  writeFiles(root, { 'agents/a/inbox/q1.json': '' });
  const inbox = await transport.goOnline('a');
  onTestFinished(() => inbox.close());
  appendFileSync(at('inbox/q1.json'), '{"id": "q1", "bo');
  const next = inbox.next(signal);
  expect(await transport.claim('a', 'q1')).toBeUndefined();
  appendFileSync(at('inbox/q1.json'), 'dy": "whole"}');
  expect((await next).question).toMatchObject({ id: 'q1', to: 'a', body: 'whole' });
  expect(logged().map((line) => JSON.parse(line).body)).toEqual(['whole']);
});

test.each([
  ['{"id": "q1", "body": "say "hi""}', 'not a JSON object'],
  ['{"id": "../../../owned", "body": "x"}', 'its "id" must be "q1"'],
  ['{"id": "q1", "body": 7}', 'its "body"'],
  ['{"id": "q1", "body": " "}', 'empty'],
  ['{"id": "q1", "type": "answer", "body": "x"}', 'its "type"'],
  ['{"version": 2, "id": "q1", "body": "x"}', 'newer format'],
])('the malformed message %s is set aside and answered with an error', async (text, problem) => {
  const { root, transport, at } = deployment();
  writeFiles(root, { 'agents/a/inbox/q1.json': text });
  later(5000);
  expect(await transport.claim('a', 'q1')).toBeUndefined();
  expect(await transport.awaitAnswer('a', 'q1', { signal })).toMatchObject({
    answer: null,
    error: 'invalid_message',
    rationale: expect.stringContaining(problem),
  });
  expect(readFileSync(at('inbox/.malformed/q1.json'), 'utf8')).toBe(text);
  expect(await transport.pending('a')).toEqual([]);
  expect(readdirSync(root, { recursive: true }).filter((path) => path.includes('owned'))).toEqual([]);
});

test('a link, a pipe or a folder in an inbox is set aside unread', async () => {
  const { root, transport, at } = deployment();
  writeFiles(root, { secret: '{"body": "secret"}' });
  mkdirSync(at('inbox/folder.json'), { recursive: true });
  symlinkSync(join(root, 'secret'), at('inbox/link.json'));
  spawnSync('mkfifo', [at('inbox/pipe.json')]);
  later(5000);
  for (const id of ['folder', 'link', 'pipe']) expect(await transport.claim('a', id)).toBeUndefined();
  expect(readdirSync(at('inbox/.malformed'))).toEqual(['folder.json', 'link.json', 'pipe.json']);
});

test('a question saved with a BOM and CRLF, and without an id, is read', async () => {
  const { root, transport } = deployment();
  writeFiles(root, { 'agents/a/inbox/q1.json': '\ufeff{\r\n"body": "hello"\r\n}\r\n' });
  expect((await transport.claim('a', 'q1')).question).toMatchObject({ id: 'q1', body: 'hello' });
});

test.each([
  ['just words\n', { answer: 'just words' }],
  ['Here:\n```json\n{"answer": "a", "refs": "r"}\n```\n', { answer: 'a', refs: ['r'] }],
  ['{"colour": "red"}', { answer: '{"colour": "red"}' }],
  ['{"answer": 42, "run_id": "forged", "from": "../x"}', { answer: '42', from: 'a' }],
  ['\n', { answer: null, error: 'empty_answer' }],
  ['{"answer": "error", "rationale": "invocation failed"}', { answer: null, error: 'model_unavailable' }],
])("another program's answer %j is read, and logged when it is collected", async (text, expected) => {
  const { root, transport, logged } = deployment();
  writeFiles(root, { 'agents/a/outbox/q1.json': text });
  later(5000);
  const answer = await transport.awaitAnswer('a', 'q1', { signal });
  expect(answer).toMatchObject(expected);
  await transport.discard(answer);
  expect(logged().map((line) => JSON.parse(line))).toEqual([answer]);
});

test('an answer that is still being written is not taken', async () => {
  const { root, transport, at } = deployment();
  writeFiles(root, { 'agents/a/inbox/q1.json': '{"body": "q"}', 'agents/a/outbox/q1.json': '' });
  later(5000);
  for (const part of ['', '{"answer": "ha']) {
    appendFileSync(at('outbox/q1.json'), part);
    expect(await transport.lookup('a', 'q1')).toEqual({ state: 'pending' });
  }
  appendFileSync(at('outbox/q1.json'), 'lf"}');
  expect(await transport.lookup('a', 'q1')).toMatchObject({ answer: { answer: 'half' } });
});

test('a server that fails between logging an answer and writing it does not log it twice', async () => {
  const { root, transport, at, logged } = deployment();
  writeFiles(root, { 'agents/a/inbox/q1.json': '{"body": "q"}' });
  const first = await transport.claim('a', 'q1');
  rmSync(at('outbox'), { recursive: true });
  await expect(first.answer(reply(first.question))).rejects.toThrow('ENOENT');
  await first.release();
  await (await transport.claim('a', 'q1')).answer(reply(first.question));
  expect(logged().map((line) => JSON.parse(line).type)).toEqual(['question', 'answer']);
});

test('a question whose server died after writing its answer is not served again', async () => {
  const { root, transport } = deployment();
  const questions = ['1', '2'].map((body) => newQuestion({ from: 'human', to: 'a', body }));
  for (const question of questions) {
    await transport.send(question);
    writeFiles(root, { [`agents/a/outbox/${question.id}.json`]: JSON.stringify(reply(question)) });
  }
  await transport.discard(await transport.awaitAnswer('a', questions[0].id, { signal }));
  for (const { id } of questions) expect(await transport.claim('a', id)).toBeUndefined();
  expect(await transport.pending('a')).toEqual([]);
});

test('a line that a crash cut short costs no other line', async () => {
  const { root, transport } = deployment();
  writeFiles(root, { 'shared/messages/events.jsonl': '{"type":"question","bo' });
  const question = newQuestion({ from: 'human', to: 'a', body: 'x'.repeat(1_000_000) });
  await transport.send(question);
  const found = [];
  for await (const message of transport.messages()) found.push(message);
  expect(found).toEqual([question]);
});

test('a pid file is stale if its process is gone, or younger than the file', async () => {
  const { transport, at } = deployment();
  const sleeper = spawn('sleep', ['100']);
  onTestFinished(() => void sleeper.kill());
  writeFileSync(at('.pid'), `${sleeper.pid}\n`);
  expect(await transport.presence('a')).toEqual({ pid: sleeper.pid });
  await expect(transport.goOnline('a')).rejects.toMatchObject({ code: 'already_online' });
  if (process.platform === 'linux') {
    utimesSync(at('.pid'), new Date(2020, 0), new Date(2020, 0));
    expect(await transport.presence('a')).toBeUndefined();
  }
  for (const text of [String(spawnSync('true').pid), '', 'junk', '0', '-1']) {
    writeFileSync(at('.pid'), text);
    expect(await transport.presence('a')).toBeUndefined();
  }
  await (await transport.goOnline('a')).close();
  expect(existsSync(at('.pid'))).toBe(false);
});

test("a dead holder's lock is taken over, and a living one's is not", () => {
  const root = scratch({ [`lock/${spawnSync('true').pid}-1`]: '' });
  const unlock = tryLock(join(root, 'lock'));
  expect(unlock).toBeDefined();
  expect(tryLock(join(root, 'lock'))).toBeUndefined();
  unlock();
  expect(readdirSync(root)).toEqual([]);
});

test('a folder that cannot be watched is rescanned instead', async () => {
  const onChange = vi.fn();
  onTestFinished(watchFolder(join(scratch(), 'missing'), onChange));
  await expect.poll(() => onChange.mock.calls[0]).toEqual([]);
});

test('a folder that is removed and made again is watched again', async () => {
  const root = scratch({ 'box/old': '' });
  const onChange = vi.fn();
  onTestFinished(watchFolder(join(root, 'box'), onChange));
  rmSync(join(root, 'box'), { recursive: true });
  await expect.poll(() => (writeFiles(root, { 'box/new': '' }), onChange.mock.calls.flat())).toContain('new');
});
