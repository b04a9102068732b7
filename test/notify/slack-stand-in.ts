// Stands in for Slack on loopback: the Web API's chat methods, and Socket Mode. It holds messages to Slack's limits.
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { webServer } from '../support/web.ts';

const [BOT_TOKEN, APP_TOKEN, CHANNEL] = ['xoxb-made-up', 'xapp-made-up', 'C0APPROVALS'];
const MAX_TEXT = { header: 150, section: 3000 };

export const isWithinLimits = (blocks) =>
  blocks.length <= 50 &&
  blocks.every(({ type, text, elements }) =>
    text ? text.text.length > 0 && text.text.length <= MAX_TEXT[type] : elements.length > 0,
  );
export const buttonsOf = ({ blocks }) => blocks.find(({ type }) => type === 'actions')?.elements ?? [];
export const answersOf = (message) => buttonsOf(message).map(({ action_id: id }) => id);
export const wordsOf = ({ blocks }) =>
  blocks
    .flatMap((block) => (block.text ?? block.elements[0]).text)
    .filter((said) => typeof said === 'string')
    .join('\n');

export async function startSlack() {
  /** `failWith` is an error that every call then gets. */
  const state = { messages: [], whispers: [], posts: 0, connections: 0, failWith: undefined };
  const withMessage = ({ channel, ts }, change) => {
    const at = state.messages.findIndex((message) => message.ts === ts && channel === CHANNEL);
    return at < 0 ? { error: 'message_not_found' } : (change(at), {});
  };
  const methods = {
    'apps.connections.open': () => ({ url: `ws://${host}/link` }),
    'chat.postMessage'(given) {
      if (![CHANNEL, '#approvals'].includes(given.channel)) return { error: 'channel_not_found' };
      const place = { channel: CHANNEL, ts: `1700000000.${String(++state.posts).padStart(6, '0')}` };
      state.messages.push({ ...given, ...place });
      return place;
    },
    'chat.update': (given) => withMessage(given, (at) => (state.messages[at] = { ...state.messages[at], ...given })),
    'chat.delete': (given) => withMessage(given, (at) => state.messages.splice(at, 1)),
    'chat.postEphemeral': (given) => (state.whispers.push(given), {}),
  };
  function answer(method: string, authorization: string, given) {
    if (authorization !== `Bearer ${method.startsWith('apps.') ? APP_TOKEN : BOT_TOKEN}`)
      return { error: 'invalid_auth' };
    if (state.failWith) return { error: state.failWith };
    if (given.blocks && !isWithinLimits((given.blocks = JSON.parse(given.blocks)))) return { error: 'invalid_blocks' };
    return methods[method](given);
  }

  const { server, host, url } = await webServer(async (request, response) => {
    const given = Object.fromEntries(new URLSearchParams(await text(request)));
    if (state.failWith === 'hang up') return request.socket.destroy();
    if (state.failWith === 'ratelimited') return response.writeHead(429, { 'retry-after': '30' }).end();
    const result = answer(request.url.replace('/api/', ''), request.headers.authorization, given);
    response.end(JSON.stringify({ ok: !result.error, ...result }));
  });
  const sockets = new WebSocketServer({ server }).on('connection', (socket) => {
    state.connections++;
    socket.on('error', () => {}).send(JSON.stringify({ type: 'hello' }));
  });
  const hangUp = () => sockets.clients.forEach((socket) => socket.terminate());
  onTestFinished(hangUp);

  let envelopes = 0;
  /** Resolves once the envelope is acknowledged. */
  async function send(payload: unknown) {
    await expect.poll(() => sockets.clients.size).toBe(1);
    const [[socket], id] = [sockets.clients, `envelope-${++envelopes}`];
    socket.send(JSON.stringify({ type: 'interactive', envelope_id: id, payload }));
    expect(JSON.parse((await once(socket, 'message'))[0]).envelope_id).toBe(id);
  }
  const tap = (user: string, { channel, ts }, { action_id, value }) =>
    send({
      type: 'block_actions',
      user: { id: user },
      container: { type: 'message', channel_id: channel, message_ts: ts },
      actions: [{ type: 'button', action_id, value }],
    });

  return Object.assign(state, {
    env: {
      AGENTRT_SLACK_API_URL: `${url}/api/`,
      AGENTRT_SLACK_BOT_TOKEN: BOT_TOKEN,
      AGENTRT_SLACK_APP_TOKEN: APP_TOKEN,
    },
    ...{ send, tap, hangUp },
    askToReconnect: () =>
      sockets.clients.forEach((socket) =>
        socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' })),
      ),
    /** The message about a run, once there is one that says `words`. */
    async messageAbout(runId: string, words = '') {
      const find = () => state.messages.find((message) => wordsOf(message).includes(runId));
      await expect.poll(() => wordsOf(find())).toContain(words);
      return find();
    },
    /** Taps, and gives what that user alone is then told. */
    async tapAndHear(user: string, message, button) {
      const count = state.whispers.length;
      await tap(user, message, button);
      await expect.poll(() => state.whispers[count]).toMatchObject({ user, channel: CHANNEL });
      return state.whispers[count].text;
    },
  });
}
