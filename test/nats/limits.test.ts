import { expect, onTestFinished, test } from 'vitest';
import { locateProject } from '../../src/project/index.ts';
import { newQuestion, openTransport } from '../../src/transport/index.ts';
import { replicasIn } from '../../src/transport/nats/streams.ts';
import { hasNats, startNats } from '../support/nats-server.ts';
import { scratch } from '../support/scratch.ts';

async function transportWith(limits: string) {
  const jetstream = `jetstream { max_bytes_required: true, ${limits} }`;
  const { host } = await startNats(`accounts { A { users: [{ user: u, password: p }], ${jetstream} } }`);
  const transport = await openTransport(locateProject({ AGENTS_DIR: scratch() }), `nats://u:p@${host}`);
  onTestFinished(() => transport.close());
  return transport;
}
const question = (body = 'hello') => newQuestion({ from: 'human', to: 'a', body });

test
  .skipIf(!hasNats)
  .each([
    'max_file: 10G, max_mem: 256M',
    'max_file: 1M, max_mem: 0',
    'max_file: -1, max_mem: -1, disk_max_stream_bytes: 100K, memory_max_stream_bytes: 10K',
  ])('an account that demands size limits works: %s', async (limits) => {
  const [transport, asked] = [await transportWith(limits), question()];
  await transport.send(asked);
  const delivery = await transport.claim('a', asked.id);
  expect(delivery.question).toEqual(asked);
  await delivery.release();
});

test.skipIf(!hasNats)('a full inbox refuses a question, and drops none', async () => {
  const transport = await transportWith('max_file: 400K, max_mem: 1M');
  const sent = [];
  async function fill() {
    while (sent.length < 100) {
      const next = question('x'.repeat(5000));
      await transport.send(next);
      sent.push(next.id);
    }
  }
  await expect(fill()).rejects.toThrow('raise its max_bytes');
  expect(sent.length).toBeGreaterThan(5);
  expect((await transport.pending('a')).map(({ id }) => id)).toEqual(sent);
});

test('NATS_REPLICAS is a number from 1 to 5, or blank', () => {
  expect([' 5\r', '', undefined].map((NATS_REPLICAS) => replicasIn({ NATS_REPLICAS }))).toEqual([
    5,
    undefined,
    undefined,
  ]);
  for (const NATS_REPLICAS of ['0', '6', 'three', '1.5'])
    expect(() => replicasIn({ NATS_REPLICAS })).toThrow('from 1 to 5');
});
