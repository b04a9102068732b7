import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, onTestFinished, test as anyTest } from 'vitest';
import { locateProject } from '../../src/project/index.ts';
import { newQuestion, openTransport } from '../../src/transport/index.ts';
import { machine } from '../nats/fleet.ts';
import { hasNats, startNats } from '../support/nats-server.ts';
import { freePort, postgresBin, startPostgres } from '../support/postgres-server.mjs';
import { reportMissing } from '../support/programs.mjs';

if (!postgresBin) reportMissing('PostgreSQL');
const test = anyTest.skipIf(!hasNats || !postgresBin);

const QUESTIONS_PER_LOSS = 24;
const MODEL = `while IFS= read -r line; do
  case $line in "reply "*) set -- "$@" "\${line#reply }";; "# Earlier step") shift;; esac
done
printf '%s\\n' "\${1:-A summary.}"`;
const AGENT = `---
model: "cmd:/bin/sh model.sh"
tools: [edit_file]
permissions: { write: ["out/*"] }
auto: [{ tool: edit_file }]
memoryThreshold: 1000
---`;

async function startCluster(size: number, limits = '') {
  const ports = await Promise.all(Array.from({ length: size }, freePort));
  const routes = ports.map((port) => `"nats://127.0.0.1:${port}"`);
  const account = `accounts { A { users: [{ user: u, password: p }], jetstream { ${limits} } } }\nno_auth_user: u`;
  const nodes = await Promise.all(
    ports.map((port, n) =>
      startNats(
        `server_name: n${n}\ncluster { name: c, listen: "127.0.0.1:${port}", routes: [${routes}] }\n${account}`,
      ),
    ),
  );
  const nats = await connect({ servers: nodes.map(({ host }) => host), maxReconnectAttempts: -1 });
  onTestFinished(() => nats.close());
  const manager = await jetstreamManager(nats, { checkAPI: false });
  const streams = () => manager.streams.list().next();
  await expect.poll(streams).toEqual([]);
  return { nodes, streams, url: nodes.map(({ url }) => url).join() };
}

test('G6: each of three nodes is killed in turn amid questions, and each question has one answer and one effect', async () => {
  const { nodes, streams, url } = await startCluster(3);
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const names = Array.from({ length: nodes.length * QUESTIONS_PER_LOSS }, (_, n) => `q${n}`);
  const blanks = Object.fromEntries(names.map((name) => [`out/${name}`, 'marks:']));
  const files = { 'model.sh': MODEL, 'agents/a/AGENT.md': AGENT, ...blanks };
  const sites = [0, 1].map(() => machine({ ASK_TRANSPORT: url, AGENTRT_DB: postgres.url }, files));
  const runners = await Promise.all(sites.map((site) => site.runner()));
  const laptop = machine({ ASK_TRANSPORT: url });
  const transport = await openTransport(locateProject({ AGENTS_DIR: laptop.root }), url);
  onTestFinished(() => transport.close());

  function bodyOf(name: string) {
    const mark = { tool: 'edit_file', args: { edits: [{ path: `out/${name}`, old: 'marks:', new: 'marks:X' }] } };
    return [name, ...[mark, { answer: `answer-${name}` }].map((reply) => `reply ${JSON.stringify(reply)}`)].join('\n');
  }
  async function ask(name: string) {
    const question = newQuestion({ from: 'human', to: 'a', body: bodyOf(name) });
    await transport.send(question);
    const answer = await transport.awaitAnswer('a', question.id, { signal: AbortSignal.timeout(90_000) });
    await transport.discard(answer);
    expect(answer).toMatchObject({ answer: `answer-${name}` });
  }
  const copiesInStep = async () =>
    (await streams()).map(({ cluster }) => 1 + (cluster.replicas ?? []).filter(({ current }) => current).length);

  const left = [...names];
  for (const node of nodes) {
    await expect.poll(copiesInStep).toEqual([3, 3, 3, 3, 3]);
    const [byCommand, ...batch] = left.splice(0, QUESTIONS_PER_LOSS);
    async function asker() {
      for (let name; (name = batch.pop());)
        await (batch.length === 10 ? Promise.all([ask(name), node.crash()]) : ask(name));
    }
    await Promise.all(Array.from({ length: 6 }, asker));
    const { code, stdout, stderr } = await laptop.ask('a', bodyOf(byCommand));
    expect([code, stdout], stderr).toEqual([0, expect.stringContaining(`answer-${byCommand}\n`)]);
    await node.start();
  }

  const marksOf = (name: string) =>
    sites
      .map(({ read }) => read(`out/${name}`))
      .join('')
      .split('X').length - 1;
  expect(names.filter((name) => marksOf(name) !== 1)).toEqual([]);
  const logged = [];
  for await (const { body, answer } of transport.messages()) logged.push(answer ?? body.split('\n')[0]);
  expect(logged.sort()).toEqual(names.flatMap((name) => [name, `answer-${name}`]).sort());
  await expect.poll(() => transport.pending('a')).toEqual([]);
  expect(runners.map(({ child }) => child.exitCode)).toEqual([null, null]);
});

test('three replicas fit an account that demands size limits', async () => {
  const { streams, url } = await startCluster(3, 'max_file: 30M, max_mem: 3M, max_bytes_required: true');
  expect(await machine({ ASK_TRANSPORT: url }).ask('who')).toMatchObject({ code: 0 });
  await expect.poll(async () => (await streams()).map(({ config }) => config.num_replicas)).toEqual([3, 3, 3, 3, 3]);
});

test('a cluster that cannot hold three replicas is refused with the way out, which works', async () => {
  const { streams, url } = await startCluster(2);
  expect((await machine({ ASK_TRANSPORT: url }).ask('who')).stderr).toContain('set NATS_REPLICAS');
  expect(await machine({ ASK_TRANSPORT: url, NATS_REPLICAS: '2' }).ask('who')).toMatchObject({ code: 0 });
  await expect.poll(async () => (await streams()).map(({ config }) => config.num_replicas)).toEqual([2, 2, 2, 2, 2]);
});
