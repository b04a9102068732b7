import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasNats, startNats } from '../support/nats-server.ts';
import { PASSWORD } from '../support/postgres-server.mjs';
import { newLocation, postgresUrl, sql } from '../support/stores.ts';
import { agentFile, askAgent, script, write, WRITER } from '../support/team.ts';
import { machine } from './fleet.ts';

const AGENT = { 'agents/a/AGENT.md': agentFile(WRITER) };

async function deploy(config = '') {
  const nats = await startNats(`authorization { user: me, password: "${PASSWORD}" }\n${config}`);
  const [url, db] = [`nats://me:${PASSWORD}@${nats.host}`, await newLocation('postgres')];
  const server = (files = {}, AGENTRT_DB = db) => machine({ ASK_TRANSPORT: url, AGENTRT_DB }, { ...AGENT, ...files });
  const agentrt = (...args: string[]) => machine({ AGENTRT_DB: db }).start('agentrt', args).done;
  async function approve({ output }) {
    await expect.poll(() => output.stderr).toContain('Waiting for a decision.');
    const [, runId, id] = / approve (\w+) -approval (\w+)$/m.exec(output.stderr);
    expect((await agentrt('approve', runId, '-approval', id)).code).toBe(0);
  }
  return { nats, url, db, server, approve, laptop: machine({ ASK_TRANSPORT: url }) };
}

describe.skipIf(!hasNats || !postgresUrl)('over NATS', () => {
  test('every command works from a machine that has no agents folder, and shows no password', async () => {
    const { nats, url, server, approve, laptop } = await deploy();
    expect((await laptop.ask('who')).stderr).toContain(`no agent has come online at ${nats.url};`);
    const sites = [server(), server()];
    const runners = await Promise.all(sites.map(({ runner }) => runner()));
    const tail = laptop.start('ask', ['tail']);
    expect((await laptop.ask('who')).stdout).toBe('a\n');
    expect(await laptop.ask('a', 'hello')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('a heard: hello'),
    });
    expect((await laptop.ask('log', 'a')).stdout).toMatch(/Q: hello\nA: a heard: hello\n/);
    await expect.poll(() => tail.output.stdout).toMatch(/question: hello\n.*answer: a heard: hello\n$/);

    const body = script(write('out/x'), { answer: 'written' });
    const gaveUp = await machine({}).ask('a', body, '--timeout', '3', '--transport', url);
    const [, id] = new RegExp(`ask wait a (\\S+) --transport ${nats.url}\n`).exec(gaveUp.stderr);
    const waiting = laptop.start('ask', ['wait', 'a', id]);
    expect((await laptop.ask('peek', 'a')).stdout).toContain(id);
    await expect
      .poll(async () => (await laptop.ask('status', 'a')).stdout)
      .toMatch(/^STATUS: running\nINBOX: 1 pending\nPID: \d+\nHOST: .+\nLAST_ACTIVE: 2.*\nWAITING: .* write_file/);
    await approve(waiting);
    expect((await waiting.done).stdout).toContain('ANSWER: written');
    expect(sites.map(({ read }) => read('out/x')).join('')).toBe('text\n');
    expect((await laptop.ask('wait', 'a', id)).stdout).toContain('ANSWER: written');

    expect((await laptop.ask('down', 'a')).stdout).toBe('a is offline\n');
    for (const { output } of runners) await expect.poll(() => output.stderr).toContain('[a] offline');
    expect(await laptop.ask('a', 'hello')).toMatchObject({ code: 2, stderr: expect.stringContaining('--async') });
    const queued = laptop.start('ask', ['wait', 'a', (await laptop.ask('a', 'later', '--async')).stdout.trim()]);
    await expect.poll(() => queued.output.stderr).toContain('a is offline; waiting');
    // With the agent's folder and its database, ask serves an offline agent itself.
    expect((await sites[0].ask('a', 'alone')).stdout).toContain('a heard: alone');
    await server().runner();
    expect((await queued.done).stdout).toContain('a heard: later');

    expect(readdirSync(laptop.root)).toEqual([]);
    expect(JSON.stringify([gaveUp, ...[waiting, ...runners].map(({ output }) => output)])).not.toContain(PASSWORD);
  });

  test('G3: an approval outlives its runner, and then all that the NATS server stored', async () => {
    const { nats, server, approve, laptop } = await deploy();
    const [first, second] = [server(), server()];
    const { child } = await first.runner();
    await laptop.ask('a', 'before');
    const asking = laptop.start('ask', ['a', script(write('out/x'), { answer: 'written' })]);
    await expect.poll(() => asking.output.stderr).toContain('Waiting for a decision.');
    await second.runner();
    await nats.crash();
    child.kill('SIGKILL');
    nats.loseData();
    await nats.start();
    await approve(asking);
    expect((await asking.done).stdout).toContain('ANSWER: written');
    expect([first.read('out/x'), second.read('out/x')]).toEqual(['', 'text\n']);
    expect((await laptop.ask('log', 'a')).stdout.match(/Q: \w+/g)).toEqual(['Q: before', 'Q: script']);
  });

  test('an agent asks one on another machine, waits while that is offline, and passes its approval up', async () => {
    const { url, db, server, approve, laptop } = await deploy();
    const far = machine({ ASK_TRANSPORT: url, AGENTRT_DB: db }, { 'agents/b/AGENT.md': agentFile(WRITER) });
    const [near] = await Promise.all([server().runner(), far.runner(['b'])]);
    await laptop.ask('down', 'b');
    const asking = laptop.start('ask', ['a', script(askAgent('b', script(write('out/x'), { answer: 'from b' })))]);
    await expect.poll(async () => (await laptop.ask('status', 'b')).stdout).toContain('INBOX: 1');
    near.child.kill('SIGTERM');
    expect((await near.done).code).toBe(0);
    await server().runner();
    await far.runner(['b']);
    await approve(asking);
    expect([(await asking.done).stdout, far.read('out/x')]).toEqual([expect.stringContaining('from b'), 'text\n']);
  });

  test('a runner on another database is refused, even on a copy, until the agent is forgotten', async () => {
    const { db, server, laptop } = await deploy();
    const [old, moved] = [server({}, 'runs.db'), server()];
    await old.runner();
    await laptop.ask('a', 'before');
    const refusal = {
      code: 2,
      stderr: expect.stringMatching(/^error: a is served from the database .*runs\.db.*ask forget a\n$/),
    };
    expect(await server({}, 'runs.db').ask('up', 'a')).toMatchObject(refusal);
    expect(await laptop.ask('forget', 'a')).toMatchObject({ code: 2, stderr: expect.stringContaining('ask down a') });
    await laptop.ask('down', 'a');
    expect((await old.start('agentrt', ['copy', '-to', db]).done).code).toBe(0);
    expect(await moved.ask('up', 'a')).toMatchObject(refusal);

    expect((await laptop.ask('forget', 'a')).code).toBe(0);
    expect((await laptop.ask('who')).stdout).toBe('');
    await moved.runner();
    expect(moved.read('agents/a/memory.log.md')).toContain('Q: before');
    await server({}, db.replace('127.0.0.1', 'localhost')).runner();
    const { output } = server({}, await newLocation('postgres')).start('agent-runner', []);
    await expect.poll(() => output.stderr).toContain('not served: a is served from the database postgres://tester@');
    expect(output.stderr).not.toContain(PASSWORD);
  });

  test('G4: a begun question waits for its own name, and is refused in a database that lacks its run', async () => {
    const { server, laptop } = await deploy();
    const first = server();
    const runner = await first.runner();
    const id = (await laptop.ask('a', script(write('out/x')), '--async')).stdout.trim();
    await expect.poll(() => runner.output.stderr).toContain('waits for approval');
    runner.child.kill('SIGTERM');
    await runner.done;
    renameSync(join(first.root, 'agents/a'), join(first.root, 'agents/b'));
    await first.runner(['b']);
    expect((await laptop.ask('b', 'hello')).code).toBe(0);
    expect((await laptop.ask('peek', 'a')).stdout).toContain(id);

    await laptop.ask('forget', 'a');
    const moved = server({}, await newLocation('postgres'));
    await moved.runner();
    expect(JSON.parse((await laptop.ask('wait', 'a', id, '--json')).stdout)).toMatchObject({ error: 'agent_moved' });
    expect([first.read('calls.jsonl').match(/\n/g).length, moved.read('calls.jsonl')]).toEqual([2, '']);
  });

  test('a runner on a new database of the same name is not told to use the name that it has', async () => {
    const { db, server } = await deploy();
    await server().ask('a', 'before');
    const [{ schema }] = await sql(db, 'SELECT current_schema() AS schema');
    await sql(db, `DROP SCHEMA ${schema} CASCADE; CREATE SCHEMA ${schema}`);
    const { code, stderr } = await server().ask('up', 'a');
    expect([code, stderr]).toEqual([2, expect.stringMatching(/another database by the name .*ask forget a\n$/)]);
    expect(stderr).not.toContain('AGENTRT_DB');
  });

  test('runners share one memory, which starts from the first folder and takes up edits and summaries', async () => {
    const { server } = await deploy();
    const log = Array.from({ length: 15 }, (_, n) => `---\n**2026-01-01T00:00:00Z** Q: q${n}\nA: a${n}\n`).join('');
    const common = { 'agents/a/AGENT.md': agentFile('memoryThreshold: 58'), 'summary.json': '{"answer": "DISTILLED"}' };
    const one = server({
      ...common,
      'agents/a/memory.md': 'OLD\n',
      'agents/a/memory.log.md': log.replaceAll('\n', '\r\n').trim(),
    });
    const two = server({ ...common, 'agents/a/memory.md': 'MINE\n', 'agents/a/memory.log.md': '---\nmy note\n' });
    const lastPrompt = ({ read }) => JSON.parse(read('calls.jsonl').trim().split('\n').at(-1)).prompt;
    const copyOf = ({ read }) => ['md', 'archive.md', 'log.md'].map((end) => read(`agents/a/memory.${end}`));

    await one.start('ask', ['a'], 'first \0').done;
    await two.ask('a', 'second');
    expect(lastPrompt(two)).toMatch(/OLD[^]*Q: q14[^]*Q: first/);
    expect(two.read('agents/a/memory.local.md')).toBe('MINE\n\n---\nmy note\n');

    two.put({ 'agents/a/memory.md': 'EDITED\n' });
    await two.ask('a', 'third');
    expect(lastPrompt(two)).toMatch(/Distil[^]*EDITED[^]*Q: q0/);
    await one.ask('a', 'fourth');
    expect(lastPrompt(one)).toMatch(/DISTILLED[^]*Q: third/);
    const [summary, archive, rest] = copyOf(one);
    expect([summary, archive.includes('Q: q0'), one.read('agents/a/memory.local.md')]).toEqual([
      'DISTILLED\n',
      true,
      '',
    ]);
    expect((archive + rest).match(/(?<=Q: )\w+/g)).toEqual([
      ...log.match(/q\d+/g),
      'first',
      'second',
      'third',
      'fourth',
    ]);
    const three = server(common);
    await three.runner();
    expect(copyOf(three)).toEqual(copyOf(one));
  });

  test('a question and an answer of several times max_payload arrive whole', async () => {
    const { server, laptop } = await deploy('max_payload: 65536');
    await server().runner();
    const body = `start ${'é😀"\n'.repeat(40_000)} end`;
    const { stdout } = await laptop.start('ask', ['a', '--json'], body).done;
    const logged = (await laptop.ask('tail', '--no-follow', '--json')).stdout.trim().split('\n').map(JSON.parse);
    expect(logged[0].body === body && logged[1].answer === JSON.parse(stdout).answer).toBe(true);
    expect(logged[1].answer === `a heard: ${body}`).toBe(true);
  });
});
