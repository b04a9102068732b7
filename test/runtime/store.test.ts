// The conformance suite: what every database must do under the store.
import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { openExisting } from '../../src/api/index.ts';
import { listRuns, showRun } from '../../src/api/view.ts';
import { cancelRun } from '../../src/core/index.ts';
import { listPending, resolveId, verifyChain } from '../../src/operator/index.ts';
import { newLocation, onEachStore, open, sql } from '../support/stores.ts';
import { allowAll, call, complete, world } from '../support/world.ts';

onEachStore('G5 state and its event commit together', (kind) => {
  test('a change made on stale state writes nothing, and costs its batch nothing', async () => {
    const w = await world(kind);
    const [a, b] = [await w.driver().start('a'), await w.driver().start('b')];
    const cancelling = async (id, by) => w.store.plan(await w.store.load(id), (draft) => cancelRun(draft, { by }));
    const changes = [await cancelling(a.id, 'first'), await cancelling(a.id, 'stale'), await cancelling(b.id, 'other')];
    const seen = [];
    expect(await Promise.all(changes.map((change) => w.store.commit(change, (event) => seen.push(event))))).toEqual([
      true,
      false,
      true,
    ]);
    expect(seen.map(({ payload }) => payload.by).filter(Boolean)).toEqual(['first', 'other']);
    expect((await verifyChain(w.store)).last).toEqual({ seq: seen.at(-1).seq, hash: seen.at(-1).hash });
  });

  test('a commit that fails half way leaves neither state nor events, and observers hear nothing', async () => {
    const w = await world(kind);
    await w.sql('DROP TABLE approvals');
    const seen = [];
    await expect(w.driver({ observer: (event) => seen.push(event.type) }).start('pay')).rejects.toMatchObject({
      code: 'store_failed',
    });
    expect(seen).toEqual(['run.started']);
    expect(await w.sql('SELECT type FROM events')).toEqual([{ type: 'run.started' }]);
    expect(await w.sql('SELECT id FROM steps')).toEqual([]);
  });

  test('observers get exactly what is stored, and cannot fail a run', async () => {
    const w = await world(kind);
    const seen = [];
    const observer = (event) => (seen.push(event), seen.length % 2 ? Promise.reject(new Error('async')) : null.sync);
    const run = await w.driver({ observer, policy: allowAll }).start('pay');
    expect(run.status).toBe('COMPLETED');
    expect(seen).toEqual(await w.events(run.id));
  });
});

onEachStore('G6 one chain', (kind) => {
  async function chained() {
    const w = await world(kind);
    const script = [call('pay', { to: 'Zoë 😀 \\ "quoted" \'' }), complete()];
    await Promise.all(['ü', 'b', 'c'].map((goal) => w.driver({ script, policy: allowAll }).start(goal)));
    return w;
  }

  test('an auditor needs none of our code', async () => {
    const w = await chained();
    let previous = '';
    for (const [index, row] of (await w.sql('SELECT * FROM events ORDER BY seq')).entries()) {
      const fields = [previous, String(index + 1), row.run_id, row.step_id, row.at, row.type, row.payload_json];
      const hash = createHash('sha256');
      for (const bytes of fields.map((field) => Buffer.from(field)))
        hash.update(`${bytes.length}:`).update(bytes).update(',');
      expect(row.hash).toBe((previous = hash.digest('hex')));
    }
    expect((await verifyChain(w.store)).last).toEqual({ seq: 24, hash: previous });
  });

  test.each([
    [[`UPDATE events SET payload_json = '{}' WHERE seq = 7`], 7],
    [[`UPDATE events SET run_id = 'x' WHERE seq = 7`], 7],
    [['DELETE FROM events WHERE seq = 7'], 7],
    [['DELETE FROM events WHERE seq = 1'], 1],
    [[`INSERT INTO events VALUES (0, '', '', '', '', '', '')`], 1],
    [
      [
        'UPDATE events SET seq = 99 WHERE seq = 7',
        'UPDATE events SET seq = 7 WHERE seq = 8',
        'UPDATE events SET seq = 8 WHERE seq = 99',
      ],
      7,
    ],
  ])('%s breaks it', async (edits, seq) => {
    const w = await chained();
    for (const edit of edits) await w.sql(edit);
    expect(await verifyChain(w.store)).toMatchObject({ intact: false, break: { seq } });
  });

  test('a cut or rewritten end fails a kept head, and only that', async () => {
    const w = await chained();
    const { last: head } = await verifyChain(w.store);
    expect((await verifyChain(w.store, { head })).intact).toBe(true);
    await w.sql('DELETE FROM events WHERE seq > 20');
    expect((await verifyChain(w.store)).intact).toBe(true);
    expect((await verifyChain(w.store, { head })).failure).toMatch(/cut/);
    await w.driver({ policy: allowAll }).start('more');
    expect((await verifyChain(w.store, { head })).failure).toMatch(/rewritten/);
  });
});

onEachStore('bodies', (kind) => {
  test('sensitive fields, and echoes of them, reach the tool and nothing that is shown', async () => {
    const w = await world(kind);
    const secret = 'sk-9f8e7d6c5b4a';
    const args = {
      to: 'shop',
      card: { number: secret, brand: 'visa' },
      items: [{ pin: 12 }, { pin: 34 }],
      long: 'x'.repeat(5000),
    };
    const tools = [
      w.tool({ sensitive: ['card.number', 'items.pin'], execute: (given) => ({ echo: `used ${given.card.number}` }) }),
    ];
    const policy = (request) => ({
      outcome: 'require_approval',
      reason: `for ${secret}`,
      capability: request.args,
      presentation: JSON.stringify(request.args.card),
    });
    const script = [{ ...call('pay', args), reason: `with ${secret}` }, complete()];
    const { id } = await w.driver({ tools, policy, script }).start('pay');
    const waiting = await showRun(w.store, id);
    expect(waiting.approvals[0].args).toEqual({
      ...args,
      card: { number: '[sensitive]', brand: 'visa' },
      items: Array(2).fill({ pin: '[sensitive]' }),
    });
    await w.approve(id);
    await w.driver({ tools, policy, script }).resume(id);
    expect(w.effects).toEqual([args]);
    const tables = await Promise.all(
      ['events', 'runs', 'steps', 'approvals'].map((table) => w.sql(`SELECT * FROM ${table}`)),
    );
    expect(JSON.stringify([waiting, await showRun(w.store, id), tables])).not.toContain(secret);
  });

  test('G10: results and large arguments are stored once, and a late step stores what an early one did', async () => {
    const w = await world(kind);
    const agent = { decide: ({ steps }) => call('pay', { n: 100 + steps.length, text: 'ARG'.repeat(1000) }) };
    await w
      .driver({ agent, policy: allowAll, tools: [w.tool({ execute: () => 'RESULT'.repeat(1000) })] })
      .start('go', { maxSteps: 99 });
    const events = await w.sql('SELECT step_id, payload_json FROM events');
    expect(JSON.stringify(events)).not.toMatch(/ARGARG|RESULTRESULT/);
    const [steps, bodies] = [await w.sql('SELECT * FROM steps ORDER BY idx'), await w.sql('SELECT * FROM bodies')];
    expect(bodies).toHaveLength(2 * 99);
    const bytesOf = (index) =>
      JSON.stringify([
        steps[index],
        events.filter((event) => event.step_id === steps[index].id),
        bodies.filter((body) => Number(body.step_index) === index),
      ]).length;
    expect(bytesOf(98)).toBe(bytesOf(10));
  });
});

onEachStore('opening', (kind) => {
  test('an operator never creates a database, and a reader cannot write', async () => {
    await expect(openExisting(await newLocation(kind))).rejects.toMatchObject({
      code: expect.stringMatching(/not_found|not_a_runs/),
    });
    const w = await world(kind);
    const { id } = await w.driver().start('pay');
    const reader = await openExisting(w.location, { readOnly: true });
    expect((await listRuns(reader)).runs[0].id).toBe(await resolveId(reader, 'run', id.slice(0, 3).toUpperCase()));
    await expect(reader.apply(id, (draft) => cancelRun(draft, { by: 'x' }))).rejects.toMatchObject({
      code: 'store_failed',
    });
    await reader.close();
    await expect(listRuns(reader)).rejects.toMatchObject({ code: 'store_closed' });
  });

  test('another schema version is refused, naming the newer side', async () => {
    const w = await world(kind);
    const setVersion = (version) =>
      w.sql(kind === 'sqlite' ? `PRAGMA user_version = ${version}` : `UPDATE agentrt_schema SET version = ${version}`);
    await setVersion(999);
    await expect(open(w.location)).rejects.toThrow('the database is newer');
    await setVersion(0);
    await expect(openExisting(w.location)).rejects.toThrow('this agentrt is newer');
  });

  test('a database with triggers is refused', async () => {
    const w = await world(kind);
    const action =
      kind === 'sqlite' ? 'BEGIN SELECT 1; END' : 'FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()';
    await w.sql(`CREATE TRIGGER meddle BEFORE UPDATE ON approvals ${action}`);
    await expect(open(w.location)).rejects.toMatchObject({ code: 'store_unsafe' });
  });

  test("someone else's database is left alone", async () => {
    const location = await newLocation(kind);
    await sql(location, 'CREATE TABLE events (name TEXT)');
    await expect(open(location)).rejects.toMatchObject({ code: 'not_a_runs_database' });
    await expect(sql(location, 'SELECT * FROM runs')).rejects.toThrow();
  });
});

onEachStore('pending approvals', (kind) => {
  test('can be narrowed to a run and its descendants', async () => {
    const w = await world(kind);
    const start = async (parentRunId?: string) => (await w.driver().start('pay', { parentRunId })).id;
    const child = await start(await start());
    const grandchild = await start(child);
    await start();
    const { approvals, total } = await listPending(w.store, { underRunId: child, limit: 2 });
    expect([approvals.map(({ runId }) => runId), total]).toEqual([[child, grandchild], 2]);
  });
});
