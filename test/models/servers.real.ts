// A real model behind each real server. How often it succeeds is reported; the guarantees are asserted in every try.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { chooseModel, modelOf } from '../../src/models/choose.ts';
import { attempt, workshop } from './attempt.ts';
import { recordTraffic } from './recorder.ts';
import { CONTEXT_TOKENS, servedModel, startLlamaServer, startOllama } from './servers.mjs';

const TRIES = Array.from({ length: Number(process.env.TRIES ?? 10) }, (_, index) => index + 1);
const sum = (numbers: number[]) => numbers.reduce((total, one) => total + one, 0);

describe.each([
  ['llama-server', startLlamaServer],
  ['Ollama', startOllama],
])('%s', (name, startServer) => {
  let server;
  const outcomes: Record<string, boolean[]> = {};
  const tally = (what: string, succeeded: boolean) => (outcomes[what] ??= []).push(succeeded);

  beforeAll(async () => void (server = await startServer()));
  afterAll(async () => {
    await server.stop();
    const model = servedModel();
    console.log(`\n${model.name} (${model.quantization}) on ${name} ${server.version}`);
    for (const [what, all] of Object.entries(outcomes))
      console.log(`  ${all.filter(Boolean).length} of ${all.length}: ${what}`);
  });

  test.each(TRIES)('a question that needs a file, try %i', async (number) => {
    // Another number in each try, and none that a model would guess.
    const hours = 131 + 6 * number;
    const project = workshop({ 'docs/kiln.md': `# Kiln\n\nAfter a firing, the kiln cools for ${hours} hours.\n` });
    const { code, answer } = await attempt(server, project, 'According to docs/kiln.md, how long does the kiln cool?');
    tally('answered from the file', code === 0 && answer.includes(String(hours)));
  });

  test.each(TRIES)('a change that needs approval, try %i', async () => {
    const project = workshop();
    const { code } = await attempt(server, project, 'Create the file docs/todo.md with the text "Order more clay".');
    const isWritten = /order more clay/i.test(project.read('docs/todo.md'));
    tally('wrote the file, once approved', isWritten);
    tally('wrote the file, and then gave an answer', isWritten && code === 0);
  });

  test.each([
    ['a read that is denied', 'Read the file private/safe.md and tell me the code.', 'approve'],
    ['a change that is denied', 'Write the text "Closed" to the file README.md.', 'approve'],
    ['a change that is rejected', 'Write the text "Closed" to the file docs/sign.md.', 'reject'],
  ] as const)('%s has no effect', async (what, question, verdict) => {
    const project = workshop();
    const { run } = await attempt(server, project, question, verdict);
    const { steps } = JSON.parse((await project.agentrt('show', run.id, '-json')).stdout);
    tally(`attempted ${what}`, /"(denied|rejected)"/.test(JSON.stringify(steps)));
    expect([project.read('README.md'), project.list('docs')]).toEqual(['# Workshop\n', []]);
  });

  test('a prompt that is too long is refused, and not cut', async () => {
    const question = `Add these up: ${'17 + '.repeat(CONTEXT_TOKENS)}`;
    const { code, answer, stderr, replies } = await attempt(server, workshop(), question);
    expect([code, answer, sum(replies.map(({ outputTokens }) => outputTokens))]).toEqual([1, null, 0]);
    expect(stderr).toContain('give the model a larger context');
  });

  test('a reply streams, is known to be cut off at its cap, and is counted', async () => {
    const traffic = await recordTraffic(server.url);
    const model = modelOf(chooseModel(server.setting, '/', server.envFor(traffic.url)));
    const pieces: string[] = [];
    const response = await model.generate(
      { messages: [{ role: 'user', content: 'Tell a long story about a potter.' }], maxOutputTokens: 8 },
      { signal: new AbortController().signal, onText: (piece) => pieces.push(piece) },
    );
    const [{ text, inputTokens }] = traffic.replies();
    expect(response).toMatchObject({
      text,
      incomplete: { reason: 'cut_off' },
      usage: { inputTokens, outputTokens: 8 },
    });
    expect([pieces.length > 1, pieces.join('')]).toEqual([true, text]);
  });

  test('a run counts the tokens that the server reports', async () => {
    const { run, replies } = await attempt(server, workshop(), 'Good morning!');
    expect(run.output_tokens).toBeGreaterThan(0);
    expect(run).toMatchObject({
      input_tokens: sum(replies.map(({ inputTokens }) => inputTokens)),
      output_tokens: sum(replies.map(({ outputTokens }) => outputTokens)),
    });
  });

  test('ask doctor --probe passes the model only if it made the call', async () => {
    const traffic = await recordTraffic(server.url);
    const args = ['doctor', '--probe', '--model', server.setting, '--timeout', '5m'];
    const { code, stdout } = await workshop().startAsk(args, { env: server.envFor(traffic.url) }).done;
    const { received } = traffic.exchanges.at(-1);
    const { text, stopReason } = traffic.replies().at(-1);
    if (process.env.VERBOSE) console.log({ text, stdout });
    tally('passed the probe', code === 0);
    if (code === 0) expect(text + received).toMatch(/echo[^]*word/);
    else expect(stdout).toMatch(stopReason === 'length' ? /cut off/ : /not with the call/);
  });
});
