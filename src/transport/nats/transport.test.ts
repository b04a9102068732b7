import { join } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import * as client from '@nats-io/transport-node';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasNats, startNats } from '../../../test/support/nats-server.ts';
import { scratch } from '../../../test/support/scratch.ts';
import { transportConformance } from '../../../test/support/transport-conformance.ts';
import { locateProject } from '../../project/index.ts';
import { answerTo, newQuestion } from '../index.ts';
import { optionsFor, parseAddress } from './address.ts';
import { lastNameIn, subjectOf } from './subjects.ts';
import { openNatsTransport } from './transport.ts';

async function deploy(config?: string) {
  const server = await startNats(config);
  const project = locateProject({ AGENTS_DIR: scratch({ 'a/AGENT.md': '', 'b/AGENT.md': '' }) });
  const open = () => openNatsTransport(project, server.url, {});
  return { server, open };
}

async function setUp(config?: string) {
  const { server, open } = await deploy(config);
  const [asker, one, other] = [open(), open(), open()];
  const ended = new AbortController();
  onTestFinished(async () => {
    ended.abort();
    for (const transport of [asker, one, other]) await transport.close();
  });
  const question = newQuestion({ from: 'human', to: 'a', body: 'q', id: 'v1.2@x:y' });
  await asker.send(question);
  const reply = (answer: string) => answerTo(question, { answer, rationale: '', refs: [] });
  return { server, asker, one, other, question, id: question.id, reply, signal: ended.signal };
}

test('any name is one token of a subject, and is read back from it', () => {
  const isOneToken = (name: string) => {
    const subject = subjectOf('inbox', name);
    expect(subject).toMatch(/^agentrt\.v1\.inbox\.[^\s.*>]+$/);
    expect(lastNameIn(subject)).toBe(name);
  };
  for (const unit of ['grapheme', 'binary-ascii'] as const)
    fc.assert(fc.property(fc.string({ unit, minLength: 1 }), isOneToken), { seed: 1 });
});

test('whatever a password holds, neither the location nor an error shows it', () => {
  const hides = (marks: string[], user: string) => {
    let shown: string;
    try {
      shown = parseAddress(`nats://${user}SECRET${marks.join('SECRET')}SECRET@host:4222`).location;
    } catch (error) {
      shown = error.message;
    }
    expect(shown).not.toMatch(/secret/i);
  };
  const marks = fc.array(fc.constantFrom(...'/?#@:,% \\[]'), { maxLength: 4 });
  fc.assert(fc.property(marks, fc.constantFrom('', 'user:'), hides), { seed: 1, numRuns: 1000 });
  expect(parseAddress('nats://u:p@one:1, TLS://two').location).toBe('nats://one:1,tls://two');
});

test.each(['\n', '\r\n'])('a credentials file whose lines end in %j gives its JWT and signs with its seed', (end) => {
  const user = client.nkeys.createUser();
  const block = (name: string, text: string) => [`-----BEGIN ${name}-----`, text, `------END ${name}------`, ''];
  const lines = [...block('NATS USER JWT', 'a.b.c'), ...block('USER NKEY SEED', `${Buffer.from(user.getSeed())}`)];
  const NATS_CREDS = join(scratch({ creds: lines.join(end) }), 'creds');
  const [authenticate] = optionsFor(parseAddress('nats://host'), { NATS_CREDS }, client).authenticator;
  const { jwt, sig } = authenticate('nonce');
  expect([jwt, user.verify(Buffer.from('nonce'), Buffer.from(sig, 'base64'))]).toEqual(['a.b.c', true]);
});

describe.skipIf(!hasNats)('with a server', () => {
  transportConformance('NATS', async () => {
    const { open } = await deploy();
    return async () => open();
  });

  test('a claim outlives the deadline while its holder lives, and no longer', async () => {
    const { asker, one, other, id, signal } = await setUp();
    const later = newQuestion({ from: 'human', to: 'a', body: 'abandoned' });
    await asker.send(later);
    await one.claim('a', id);
    await other.claim('a', later.id);
    await other.close();
    // The older claim would have expired first.
    const inbox = await asker.goOnline('a');
    expect((await inbox.next(signal)).question).toEqual(later);
    expect(await asker.claim('a', id)).toBeUndefined();
  });

  test('a question outlives a crash of the server, and a late second answer changes nothing', async () => {
    const { server, asker, one, other, question, id, reply, signal } = await setUp();
    const late = await one.claim('a', id);
    await late.release();
    const waiting = asker.awaitAnswer('a', id, { signal });
    await server.crash();
    await server.start();
    const first = reply('first');
    await (await (await other.goOnline('a')).next(signal)).answer(first);
    await asker.discard(await waiting);
    await late.answer(reply('second'));
    expect(await asker.lookup('a', id)).toEqual({ state: 'unknown' });
    const logged = [];
    for await (const message of asker.messages()) logged.push(message);
    expect(logged).toEqual([question, first]);
  });

  test('an agent can go offline while the server is away', async () => {
    const { server, one } = await setUp();
    const [inbox, delivery] = [await one.goOnline('a'), await one.claim('a', 'v1.2@x:y')];
    await server.crash();
    await expect(Promise.all([delivery.release(), inbox.close()])).resolves.toHaveLength(2);
  });

  test("a stream that is missing is made, and one with an operator's limits is left as it is", async () => {
    const { server, one, question, id } = await setUp();
    const raw = await client.connect({ servers: server.host });
    onTestFinished(() => raw.close());
    const { streams } = await jetstreamManager(raw);
    await streams.update('AGENTRT_V1_LOG', { max_age: 3600e9 });
    await streams.delete('AGENTRT_V1_CLAIMS');
    expect((await one.claim('a', id)).question).toEqual(question);
    expect((await streams.info('AGENTRT_V1_LOG')).config.max_age).toBe(3600e9);
  });

  test('a message that is no question is answered as malformed', async () => {
    const { server, asker, one, signal } = await setUp();
    const raw = await client.connect({ servers: server.host });
    await raw.request('agentrt.v1.inbox.b.m1', '{"body": ');
    await raw.close();
    expect(await asker.pending('b')).toEqual([{ id: 'm1' }]);
    expect(await one.claim('b', 'm1')).toBeUndefined();
    expect(await asker.awaitAnswer('b', 'm1', { signal })).toMatchObject({ error: 'invalid_message' });
  });

  test('the largest question passes the default max_payload, and so does its answer', async () => {
    const { asker, one, signal } = await setUp();
    const question = newQuestion({ from: 'human', to: 'b', body: 'é😀"x'.repeat(1024 * 1024) });
    await asker.send(question);
    const delivery = await one.claim('b', question.id);
    await delivery.answer(answerTo(question, { answer: delivery.question.body, rationale: '', refs: [] }));
    expect((await asker.awaitAnswer('b', question.id, { signal })).answer === question.body).toBe(true);
  });

  test('past max_payload, a notice and the memory log lose their middle', async () => {
    const { asker, one, id } = await setUp('max_payload: 8192');
    const text = `start ${'"é\n'.repeat(9000)} end`;
    (await one.claim('a', id)).notify({ agent: 'a', activity: 'waits', approval: { id: '1', run_id: '2', text } });
    await expect.poll(async () => (await asker.pending('a'))[0].notice?.approval.text).toMatch(/^start [^]* end$/);
    await one.network.shareMemoryLog('a', async () => text);
    expect(await asker.memoryLog('a')).toMatch(/^start [^]* end$/);
  });
});
