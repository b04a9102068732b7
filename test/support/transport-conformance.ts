import { describe, expect, onTestFinished, test } from 'vitest';
import { answerTo, newQuestion, type Message, type Notice, type Transport } from '../../src/transport/index.ts';

/**
 * What every transport must do. `deploy` makes a fresh deployment with the agents `a` and `b`, and gives a function
 * that connects to it, as another process would.
 */
export function transportConformance(name: string, deploy: () => Promise<() => Promise<Transport>>) {
  async function setUp() {
    const connect = await deploy();
    const [asker, server] = [await connect(), await connect()];
    const ended = new AbortController();
    const inboxes = [];
    onTestFinished(async () => {
      ended.abort();
      for (const open of [...inboxes, asker, server]) await open.close();
    });
    const online = async (agent: string) => inboxes[inboxes.push(await server.goOnline(agent)) - 1];
    const send = async (body: string, to = 'a') => {
      const question = newQuestion({ from: 'human', to, body });
      await asker.send(question);
      return question;
    };
    return { asker, server, online, send, signal: ended.signal };
  }
  const reply = (question, answer = `re: ${question.body}`) =>
    answerTo(question, { answer, rationale: 'why', refs: ['x:1'] });

  describe(`the ${name} transport`, () => {
    test('a question reaches its agent and no other, and its answer comes back', async () => {
      const { asker, online, send, signal } = await setUp();
      const [a, b] = [await online('a'), await online('b')];
      const [forA, forB] = [await send('"quoted"\n\\ é 😀'), await send('other', 'b')];
      expect((await b.next(signal)).question).toEqual(forB);
      const delivery = await a.next(signal);
      expect(delivery.question).toEqual(forA);
      const waiting = asker.awaitAnswer('a', forA.id, { signal });
      const answer = reply(forA);
      await delivery.answer(answer);
      expect(await waiting).toEqual(answer);
    });

    test('a question waits for an agent that comes online later', async () => {
      const { online, send, signal } = await setUp();
      const sent = [await send('one'), await send('two')];
      const inbox = await online('a');
      expect([(await inbox.next(signal)).question, (await inbox.next(signal)).question]).toEqual(
        expect.arrayContaining(sent),
      );
    });

    test('a question is pending until it is answered, and its answer stays until it is discarded', async () => {
      const { asker, server, send, signal } = await setUp();
      expect(await asker.lookup('a', 'nothing')).toEqual({ state: 'unknown' });
      const question = await send('q');
      const delivery = await server.claim('a', question.id);
      expect(await asker.lookup('a', question.id)).toEqual({ state: 'pending' });
      expect(await asker.pending('a')).toEqual([{ id: question.id, question }]);
      const answer = reply(question);
      await delivery.answer(answer);
      expect(await asker.pending('a')).toEqual([]);
      expect(await asker.awaitAnswer('a', question.id, { signal })).toEqual(answer);
      expect(await asker.lookup('a', question.id)).toEqual({ state: 'answered', answer });
      await asker.discard(answer);
      expect(await asker.lookup('a', question.id)).toEqual({ state: 'unknown' });
    });

    test('one server holds a question, and another gets it once it is released', async () => {
      const { asker, server, send } = await setUp();
      const question = await send('q');
      const claims = (await Promise.all([asker, server, asker].map((one) => one.claim('a', question.id)))).filter(
        Boolean,
      );
      expect(claims).toHaveLength(1);
      await claims[0].release();
      const again = await server.claim('a', question.id);
      await again.answer(reply(question));
      await again.release();
      expect(await server.claim('a', question.id)).toBeUndefined();
    });

    test('a question keeps its first binding until it is answered', async () => {
      const { asker, server, send } = await setUp();
      const question = await send('q');
      const [first, second] = [
        { agent: 'a', store: 'one' },
        { agent: 'b', store: 'two' },
      ];
      const held = await server.claim('a', question.id);
      expect(await held.bind(first)).toEqual(first);
      await held.release();
      expect(await asker.pending('a')).toEqual([{ id: question.id, question }]);
      const again = await asker.claim('a', question.id);
      expect(await again.bind(second)).toEqual(first);
      await again.answer(reply(question));
      await asker.discard(reply(question));
      await asker.send(question);
      const anew = await server.claim('a', question.id);
      expect(await anew.bind(second)).toEqual(second);
      await anew.release();
    });

    test('sending an id again changes nothing, before or after its answer', async () => {
      const { asker, server, send } = await setUp();
      const question = await send('q');
      await asker.send(question);
      expect(await asker.pending('a')).toHaveLength(1);
      await (await server.claim('a', question.id)).answer(reply(question));
      await asker.send(question);
      expect(await asker.pending('a')).toEqual([]);
      const types = [];
      for await (const { type } of asker.messages()) types.push(type);
      expect(types).toEqual(['question', 'answer']);
    });

    test('100 questions at once are each delivered once', async () => {
      const { asker, online, send, signal } = await setUp();
      const inbox = await online('a');
      const asking = Array.from(
        { length: 100 },
        async (_, n) =>
          (await asker.awaitAnswer('a', (await send(`q${n}`)).id, { signal: AbortSignal.any([signal]) })).answer,
      );
      for (let n = 0; n < 100; n++) {
        const delivery = await inbox.next(signal);
        await delivery.answer(reply(delivery.question));
      }
      expect(await Promise.all(asking)).toEqual(Array.from({ length: 100 }, (_, n) => `re: q${n}`));
    });

    test('whoever waits hears the notices of whoever serves', async () => {
      const { asker, server, send, signal } = await setUp();
      const question = await send('q');
      const delivery = await server.claim('a', question.id);
      const notice = { agent: 'a', activity: 'waits', approval: { id: '1', run_id: '2', text: 'decide' } };
      delivery.notify(notice);
      const heard: Notice[] = [];
      const waiting = asker.awaitAnswer('a', question.id, { signal, onNotice: (one) => heard.push(one) });
      await expect.poll(() => heard).toEqual([notice]);
      expect((await asker.pending('a'))[0].notice).toEqual(notice);
      await delivery.answer(reply(question));
      await waiting;
    });

    test("an answer's work reaches the asker, and stays out of the log", async () => {
      const { asker, server, send, signal } = await setUp();
      const question = await send('q');
      const work = { calls: [{ id: '1', agent: 'a', tool: 'read', target: 'x', verdict: 'allowed' }], cost_usd: 1 };
      await (await server.claim('a', question.id)).answer({ ...reply(question), work });
      expect((await asker.awaitAnswer('a', question.id, { signal })).work).toMatchObject(work);
      const logged = [];
      for await (const message of asker.messages()) logged.push([message.type, message.work]);
      expect(logged).toEqual([
        ['question', undefined],
        ['answer', undefined],
      ]);
    });

    test('an aborted wait loses nothing', async () => {
      const { asker, online, send } = await setUp();
      const question = await send('q');
      const giveUp = new AbortController();
      const waits = [asker.awaitAnswer('a', question.id, giveUp), (await online('b')).next(giveUp.signal)];
      giveUp.abort(new Error('enough'));
      await expect(waits[0]).rejects.toThrow('enough');
      expect(await waits[1]).toBeUndefined();
      expect(await asker.lookup('a', question.id)).toEqual({ state: 'pending' });
    });

    test('presence follows the inbox, and a request to stop reaches only its agent', async () => {
      const { asker, online } = await setUp();
      expect(await asker.presence('a')).toBeUndefined();
      const [a, b] = [await online('a'), await online('b')];
      expect(await asker.agents()).toEqual(['a', 'b']);
      expect(await asker.presence('a')).toMatchObject({ pid: process.pid });
      await asker.requestStop('a');
      await expect.poll(() => a.stopRequested.aborted).toBe(true);
      expect(b.stopRequested.aborted).toBe(false);
      await a.close();
      expect(await asker.presence('a')).toBeUndefined();
    });

    test('messages gives the past and then follows', async () => {
      const { asker, server, send } = await setUp();
      const question = await send('q');
      const answer = reply(question);
      const follow = new AbortController();
      const seen: (Message | string)[] = [];
      const reading = (async () => {
        for await (const message of asker.messages({ follow: follow.signal, onCaughtUp: () => seen.push('now') }))
          seen.push(message);
      })();
      await expect.poll(() => seen).toEqual([question, 'now']);
      await (await server.claim('a', question.id)).answer(answer);
      await expect.poll(() => seen).toEqual([question, 'now', answer]);
      expect(await asker.lastActive('a')).toBeInstanceOf(Date);
      follow.abort();
      await reading;
    });
  });
}
