// The formats that release 0.2 added. formats.test.ts has those that every release stores.
import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { approveShown, statementFor, unpause } from '../../src/api/index.ts';
import { manualClock } from '../../src/api/testing.ts';
import { listGrants, listPending, listRuns, pendingApproval } from '../../src/api/view.ts';
import { hashOf, sha256 } from '../../src/core/index.ts';
import { readReviewed } from '../../src/integrations/proxy/reviewed.ts';
import { loadConfig, Login } from '../../src/mcp/index.ts';
import { loadGateConfig, serveGate } from '../../src/service/index.ts';
import { sessionsIn } from '../../src/store/index.ts';
import { hostIn, SETTINGS } from '../hosts/project.ts';
import { repository } from '../support/process.ts';
import { softSshKey } from '../support/signers.mjs';
import { onEachStore, open, sql } from '../support/stores.ts';
import { RELEASES, restore } from './restore.ts';
import { linkTeam, REFUNDS } from './users.mjs';

async function approveAsBob(store, runId: string, approvers: string) {
  const { id, hash } = await pendingApproval(store, runId);
  const decision = { runId, approvalId: id, hash, by: 'bob', approvers };
  const signature = softSshKey('bob').sign(await statementFor(store, { ...decision, answer: 'approve' }));
  return approveShown(store, { ...decision, signature });
}

/** So that a test goes the same way on the day of the release as on any later one. */
const endLeases = (db: string) => sql(db, 'UPDATE runs SET lease_expires_at = 1 WHERE lease_holder IS NOT NULL');

/** With no finding at all: a rule that was no longer read would be one, whichever way it went. */
async function expectSameManifest(run, baseline: string, ...source: string[]) {
  const printed = await run('agentrt', 'manifest', 'verify', '--json', '--baseline', baseline, ...source);
  expect(JSON.parse(printed).findings).toEqual([]);
}

describe.each(RELEASES.filter((release) => release !== '0.1'))('what release %s stored', (release) => {
  onEachStore("a gate's database", (kind) => {
    /** The gate as if it were upgraded in place, a second after its last event. */
    async function upgraded() {
      const { cwd, run, read, database } = restore(release);
      const [db, tokens] = [await database(kind), JSON.parse(read('made-up-tokens.json'))];
      // PostgreSQL times leases by its own clock.
      if (kind === 'postgres') await endLeases(db);
      const events = await sql(db, 'SELECT at, payload_json FROM events ORDER BY seq');
      const store = await open(db, { clock: manualClock(Date.parse(events.at(-1).at) + 1000) });
      // A signature names the very file or server, which no copy is.
      const { statement } = events.map((event) => JSON.parse(event.payload_json)).find((payload) => payload.statement);
      const { log, database: original } = JSON.parse(statement);
      vi.spyOn(store, 'signingIdentity').mockResolvedValue({ log, database: original });

      const config = loadGateConfig(join(cwd, 'gate.yaml'));
      const gate = await serveGate({ store, config, host: '127.0.0.1', port: 0, log() {}, metricsToken: undefined });
      onTestFinished(() => gate.drain());
      async function send(route: string, body: object, client = 'bot') {
        const headers = { authorization: `Bearer ${tokens[client]}` };
        return (await fetch(`${gate.url}/v1/${route}`, { method: 'POST', headers, body: JSON.stringify(body) })).json();
      }
      const begin = (key: string, args = REFUNDS[key], client?: string) =>
        send('begin', { key, tool: 'refund', args }, client);
      return { cwd, run, db, store, send, begin, ...tokens[kind] };
    }

    test('keeps its signatures, its quorum and its amendment', async () => {
      const { cwd, store, begin } = await upgraded();
      expect(await begin('spent')).toMatchObject({ status: 'done', result: 'spent' });
      expect(await begin('signed')).toMatchObject({ status: 'permitted' });
      expect(await begin('amended')).toMatchObject({ permit: { args: { usd: 300 } } });
      const half = await begin('half-signed');
      expect(half.status).toBe('pending');
      expect(await approveAsBob(store, half.run_id, join(cwd, 'approvers.yaml'))).toMatchObject({ missing: 0 });
      expect(await begin('half-signed')).toMatchObject({ status: 'permitted' });
    });

    test("keeps its grant's uses, its cap's total, its pause, its permit and its session", async () => {
      const { db, store, send, begin, permit, session } = await upgraded();
      expect(await listGrants(store)).toMatchObject([{ used: 1 }]);
      const statuses = [];
      for (const key of ['a', 'b']) statuses.push((await begin(key, { order: key, usd: 80 })).status);
      expect(statuses).toEqual(['permitted', 'pending']);

      expect(await begin('paused', undefined, 'paused')).toMatchObject({ status: 'running' });
      await unpause(store, { owner: 'gate:paused', by: 'ann' });
      expect(await begin('paused', undefined, 'paused')).toMatchObject({ status: 'permitted' });

      // In millionths: the 4,150 that were stored, and the 90 that are out now.
      const totals = await sql(db, 'SELECT total FROM cap_totals');
      expect(totals).toEqual([{ total: 4240e6 }]);
      expect(await send('report', { token: permit, status: 'done', result: 1 })).toMatchObject({ status: 'done' });
      expect(await sessionsIn(store).find(sha256(`${session.cookie} ${session.token}`))).toBeDefined();
    });

    test('verifies, with every signature, and loses no row', async () => {
      const { run, database } = restore(release);
      const db = await database(kind);
      const tables = 'events runs steps approvals bodies grants pauses web_sessions notices cap_amounts cap_totals';
      const rows = () => Promise.all(tables.split(' ').map((table) => sql(db, `SELECT * FROM ${table} ORDER BY 1, 2`)));
      const before = await rows();
      expect(before.filter(({ length }) => length === 0)).toEqual([]);
      await run('agentrt', '-db', db, 'migrate');
      expect(await rows()).toMatchObject(before);
      // What comes before is of a program that has no approvers.
      const [{ seq }] = await sql(db, `SELECT MIN(seq) AS seq FROM events WHERE payload_json LIKE '%"gate:bot"%'`);
      const report = await run('agentrt', '-db', db, 'verify', '-approvers', 'approvers.yaml', '-from', String(seq));
      expect(report).toMatch(/approved by ann, cy[^]*under grant \w+, signed by ann/);
    });
  });

  test("the approvers and the gate's manifest read as they were written", async () => {
    const { run } = restore(release);
    expect(JSON.parse(await run('agentrt', '-json', 'approvers', '-approvers', 'approvers.yaml'))).toMatchObject({
      approvers: [
        { name: 'ann', roles: ['lead'], keys: [expect.stringMatching(/^SHA256:/)] },
        { name: 'bob', roles: ['lead', 'finance'], keys: [expect.stringMatching(/^SHA256:/), 'slack:U024BE7LH'] },
        { name: 'cy', roles: ['lead'], keys: [expect.stringMatching(/^passkey:/)] },
      ],
      slack_keys: [expect.stringMatching(/^SHA256:/)],
    });
    await expectSameManifest(run, 'gate-manifest.json', '--gate', 'gate.yaml');
  });

  test('a login still gives its token', async () => {
    const { cwd, read } = restore(release);
    vi.stubEnv('HOME', join(cwd, 'home'));
    const [server] = loadConfig(join(cwd, 'login.yaml')).servers;
    const fileFor = (folder: string) =>
      `home/.agentrt-logins/${hashOf([folder, server.target.url, '', ['pay']]).slice(0, 32)}.json`;
    renameSync(join(cwd, fileFor('/project')), join(cwd, fileFor(cwd)));
    expect(await Login.of(server).token()).toBe(JSON.parse(read(fileFor(cwd))).grant.tokens.access_token);
  });

  function team() {
    const restored = restore(`${release}/team`);
    linkTeam(restored.cwd);
    return restored;
  }

  test("a team's declarations and proxy config allow just what they did", async () => {
    const { cwd, run } = team();
    await expectSameManifest(run, 'agents/permissions.baseline.json', '--agents', 'agents');
    await expectSameManifest(run, 'proxy-manifest.json', '--proxy', 'proxy.yaml');
    const [{ tools }] = loadConfig(join(cwd, 'proxy.yaml')).servers;
    expect(readReviewed(join(cwd, 'proxy.yaml')).get(tools.get('transfer').pin)).toMatchObject({ name: 'transfer' });
  });

  test('a waiting question is answered, its thread goes on, and an earlier change is undone', async () => {
    const { cwd, run, read } = team();
    const store = await open(join(cwd, '.agentrt/runs.db'));
    const [edited] = (await listRuns(store)).runs.filter(({ status }) => status === 'COMPLETED');
    const [waiting] = (await listPending(store)).approvals;
    await approveAsBob(store, waiting.runId, join(cwd, 'agents/approvers.yaml'));
    const [, id] = JSON.parse(read('.agentrt/threads/worker/books.json')).ids;
    expect(await run('ask', 'wait', 'worker', id)).toContain('paid 100');

    await run('ask', 'worker', '--thread', 'books', 'And then?');
    expect(JSON.parse(read('calls.jsonl').trim().split('\n').at(-1)).prompt).toMatch(/used edit_file[^]*used pay/);
    await run('ask', 'undo', edited.id);
    expect(read('src/a.txt')).toBe('one\n');
  });

  /** The team, with this machine's paths in place of the made-up ones. */
  function hooked(host: string) {
    const restored = team();
    const tickets = readdirSync(join(restored.cwd, '.agentrt/hook/tickets')).map(
      (name) => `.agentrt/hook/tickets/${name}`,
    );
    const paths = {
      '/project/team': restored.cwd,
      '/agentrt/dist': join(repository, 'dist'),
      '/node/node': process.execPath,
    };
    for (const file of [SETTINGS[host], ...tickets]) {
      const text = restored.read(file).replaceAll('/usr/bin/timeout -s KILL 90 ', '');
      writeFileSync(
        join(restored.cwd, file),
        text.replace(new RegExp(Object.keys(paths).join('|'), 'g'), (path) => paths[path]),
      );
    }
    return { ...restored, cli: hostIn({ root: restored.cwd, read: restored.read }, host) };
  }

  test.each([
    ['claude', 'Read', 'file_path'],
    ['codex', 'view_image', 'path'],
    ['gemini', 'read_file', 'file_path'],
  ])('the hook that was installed for %s judges calls, and comes out whole', async (host, tool, key) => {
    const { cwd, run, cli } = hooked(host);
    const reasonFor = async (path: string) => (await cli.before(tool, { [key]: join(cwd, path) })).reason;
    expect([await reasonFor('src/a.txt'), await reasonFor('.env')]).toEqual([
      undefined,
      expect.stringContaining('denied'),
    ]);
    await run('agentrt-hook', 'uninstall', host);
    expect(readdirSync(cwd)).not.toContain(`.${host}`);
  });

  test("a hook's ticket still takes the host's report", async () => {
    const { cwd, cli } = hooked('claude');
    const db = join(cwd, '.agentrt/runs.db');
    await endLeases(db);
    const call = { tool_name: 'Read', tool_use_id: 'call', tool_input: { file_path: join(cwd, 'src/a.txt') } };
    expect(await cli.send({ hook_event_name: 'PostToolUse', ...call, tool_response: 'two' }).done).toMatchObject({
      code: 0,
    });
    const [latest] = (await listRuns(await open(db))).runs;
    expect(latest).toMatchObject({ owner: 'hook/coder', status: 'COMPLETED' });
  });
});
