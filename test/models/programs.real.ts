// The `claude` and `llm` presets, with the real programs. The provider behind each is a stand-in on loopback.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { start } from '../support/process.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { agentFile, team } from '../support/team.ts';
import { webServer } from '../support/web.ts';
import { PROGRAMS } from './cache.mjs';

const KEY = 'made-up-key';
const READ = JSON.stringify({ tool: 'read_file', args: { path: 'notes.md' } });

/** A reply in the form of Anthropic's Messages API. */
function sendMessage(response, { text, isCutOff, breaksOff }, id: string) {
  const usage = { input_tokens: 100, output_tokens: 1 };
  const events = [
    { type: 'message_start', message: { id, type: 'message', role: 'assistant', model: 'm', content: [], usage } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } },
    { type: 'content_block_stop', index: 0 },
    {
      type: 'message_delta',
      delta: { stop_reason: isCutOff ? 'max_tokens' : 'end_turn' },
      usage: { output_tokens: 10 },
    },
    { type: 'message_stop' },
  ].slice(0, breaksOff ? 3 : undefined);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

/** A reply in the form of Chat Completions. */
function sendCompletion(response, { text, isCutOff }, id: string) {
  const choice = {
    index: 0,
    finish_reason: isCutOff ? 'length' : 'stop',
    message: { role: 'assistant', content: text },
  };
  const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
  response.writeHead(200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ id, object: 'chat.completion', created: 1, model: 'm', choices: [choice], usage }));
}

const claude = {
  name: 'claude',
  setting: 'claude',
  path: PROGRAMS.claude,
  send: sendMessage,
  configure: (url: string, key: string) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
  }),
};

const llm = (name: string, path: string) => ({
  name,
  setting: 'llm:local',
  path,
  send: sendCompletion,
  configure: (url: string, key: string) => ({
    LLM_USER_PATH: scratch({
      'extra-openai-models.yaml': `- { model_id: local, model_name: m, api_base: "${url}/v1", api_key_name: local }`,
      'keys.json': JSON.stringify({ local: key }),
    }),
  }),
});

/** An agent whose model is `program`. The provider gives `replies` in turn, and then repeats the last. */
async function setUp(program, replies: { text: string; isCutOff?: boolean; breaksOff?: boolean }[], key = KEY) {
  const bodies = [];
  const { url } = await webServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(404).end();
    const count = bodies.push(await json(request));
    if (request.headers['x-api-key'] === KEY || request.headers.authorization === `Bearer ${KEY}`)
      return program.send(response, replies[count - 1] ?? replies.at(-1), `reply${count}`);
    const error = { type: 'authentication_error', message: 'invalid API key' };
    response.writeHead(401, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
  });
  const [bin, home, temporary] = [scratch(), scratch(), scratch()];
  symlinkSync(program.path, join(bin, program.setting.split(':')[0]));
  const env = { PATH: `${bin}:/usr/bin:/bin`, HOME: home, TMPDIR: temporary, ...program.configure(url, key) };
  const project = team({ a: agentFile('', program.setting) }, { 'notes.md': 'The kiln cools for 19 hours.\n' });
  const ask = (question = 'How long does the kiln cool?') =>
    project.startAsk(['a', question, '--timeout', '0'], { env }).done;
  const run = async () => JSON.parse((await project.agentrt('runs', '-json')).stdout).runs[0];
  return { project, ask, run, bodies, env, home, temporary };
}

describe.each([claude, llm('llm 0.28', PROGRAMS.oldLlm), llm('the newest llm', PROGRAMS.newLlm)])(
  '$name',
  (program) => {
    test('a question takes a call of a tool, and its tokens are counted', async () => {
      const { ask, run, bodies, project } = await setUp(program, [{ text: READ }, { text: 'For 19 hours.' }]);
      expect(await ask()).toMatchObject({ code: 0, stdout: expect.stringContaining('ANSWER: For 19 hours.') });
      expect(bodies.map((body) => JSON.stringify(body).includes('cools for 19 hours'))).toEqual([false, true]);
      expect(await run()).toMatchObject({ input_tokens: 200, output_tokens: 20 });
      expect((await project.agentrt('verify')).code).toBe(0);
    });

    test('a wrong key fails with no retry, and is not printed', async () => {
      const { ask, bodies } = await setUp(program, [{ text: 'Hello.' }], 'the-wrong-key');
      const { code, stdout, stderr } = await ask();
      expect([code, stdout, bodies.length]).toEqual([1, '', 1]);
      expect(stderr).toMatch(/yourself to log in or set its key/);
      expect(stderr).not.toContain('the-wrong-key');
    });

    test('a reply that is cut off is no answer', async () => {
      const { ask } = await setUp(program, [{ text: 'It is safe to open the kiln unless', isCutOff: true }]);
      expect(await ask()).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('cut off') });
    });
  },
);

test('claude: when it has the model go on after a cut, the rest alone is no answer', async () => {
  const replies = [{ text: 'It is never', isCutOff: true }, { text: 'safe to open.' }, { text: 'Keep it shut.' }];
  const { ask } = await setUp(claude, replies);
  expect(await ask()).toMatchObject({ code: 0, stdout: expect.stringContaining('ANSWER: Keep it shut.') });
});

test('claude: a stream that breaks off is no answer', async () => {
  const { ask } = await setUp(claude, [{ text: 'It is safe to open the kiln unless', breaksOff: true }]);
  expect(await ask()).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('reported an error') });
});

test('claude: no CLAUDE.md, hook, @path or tool of its own reaches the model or runs', async () => {
  const { ask, bodies, project, env, home, temporary } = await setUp(claude, [{ text: 'Hello.' }]);
  const hooks = [{ hooks: [{ type: 'command', command: `touch ${project.root}/hook-ran; echo PRIVATE-HOOK` }] }];
  writeFiles(home, {
    '.claude/CLAUDE.md': 'PRIVATE-HOME',
    '.claude/settings.json': JSON.stringify({ hooks: { SessionStart: hooks, UserPromptSubmit: hooks } }),
    'diary.txt': 'PRIVATE-MENTION',
  });
  writeFiles(temporary, { 'CLAUDE.md': 'PRIVATE-ABOVE', '.claude/rules/rule.md': 'PRIVATE-RULE' });
  const question = `What is in @${home}/diary.txt ?`;
  const privateIn = (body: object) => [...new Set(JSON.stringify(body).match(/PRIVATE-[A-Z]+/g))].sort();

  expect((await ask(question)).code).toBe(0);
  expect(bodies).toHaveLength(1);
  expect([privateIn(bodies[0]), bodies[0].tools ?? [], project.exists('hook-ran')]).toEqual([[], [], false]);

  // Without the preset the same program sends all five, so the check above can fail.
  await start(claude.path, ['-p'], { cwd: temporary, env, input: question }).done;
  expect(privateIn(bodies.slice(1))).toHaveLength(5);
});
