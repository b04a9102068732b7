import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { verifyChain } from '../../src/operator/index.ts';
import { freePort, PASSWORD, startPostgres } from '../support/postgres-server.mjs';
import { command } from '../support/process.ts';
import { newLocation, open, postgresUrl, sql } from '../support/stores.ts';
import { allowAll, call, complete, world } from '../support/world.ts';

const threePayments = [0, 1, 2].map((n) => call('pay', { n })).concat(complete());

describe.skipIf(!postgresUrl)('PostgreSQL', () => {
  test('a run outlives a crash of the server in the middle of its tool', async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    const w = await world('sqlite');
    let restarted;
    const execute = async ({ n }) => n === 1 && (await server.crash(), void (restarted = server.start()));
    const store = await open(server.url, { lockTimeoutMs: 60_000 });
    const run = await w
      .driver({ store, tools: [w.tool({ execute })], script: threePayments, policy: allowAll })
      .start('pay');
    await restarted;
    expect([run.status, w.effects.length, (await verifyChain(store)).checked]).toEqual(['COMPLETED', 3, 16]);
  });

  test('G6: two writers that take turns make one chain', async () => {
    const w = await world('postgres');
    const other = w.driver({ store: await open(w.location), script: [complete()] });
    const execute = async ({ n }) => n % 3 === 0 && (await other.start('between')).status;
    const script = [...Array(9).keys()].map((n) => call('pay', { n })).concat(complete());
    const run = await w.driver({ tools: [w.tool({ execute })], script, policy: allowAll }).start('pay');
    expect([run.status, w.effects.length]).toEqual(['COMPLETED', 9]);
    expect(await verifyChain(w.store)).toMatchObject({ intact: true, checked: 40 + 3 * 4 });
  });

  test('G4: a store whose database was replaced runs nothing in the new one', async () => {
    const w = await world('postgres');
    const schema = w.location.split('%3D')[1];
    const store = await open(`${w.location}&application_name=${schema}`);
    const driver = w.driver({ store, script: threePayments, policy: allowAll });
    await driver.start('pay', { key: 'once' });
    await w.sql(`DROP SCHEMA ${schema} CASCADE; CREATE SCHEMA ${schema}`);
    await open(w.location);
    await w.sql(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = '${schema}'`);
    await expect(driver.start('pay', { key: 'once' })).rejects.toMatchObject({ code: 'store_changed' });
    expect(w.effects).toHaveLength(3);
  });

  test('G4: a new connection that failed before its database was recognised is not used', async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    const w = await world('sqlite');
    const store = await open(server.url, { lockTimeoutMs: 4000 });
    const driver = w.driver({ store, script: threePayments, policy: allowAll });
    await driver.start('pay', { key: 'once' });
    const [{ data_directory: folder }] = await sql(server.url, 'SHOW data_directory');
    await server.crash();
    writeFileSync(join(folder, 'standby.signal'), '');
    await server.start();
    await expect(driver.start('pay', { key: 'once' })).rejects.toThrow('is a standby');
    await sql(server.url, 'SELECT pg_promote()');
    await sql(server.url, 'DROP SCHEMA public CASCADE; CREATE SCHEMA public');
    await open(server.url);
    await expect(driver.start('pay', { key: 'once' })).rejects.toMatchObject({ code: 'store_changed' });
    expect(w.effects).toHaveLength(3);
  });

  test("G7: leases go by the database's clock, not by a runner's", async () => {
    const w = await world('postgres');
    const script = [
      async ({ run }) => (
        w.clock.jump(1e12),
        complete(
          await w
            .driver()
            .resume(run.id)
            .catch(({ code }) => code),
        )
      ),
    ];
    expect((await w.driver({ script }).start('go')).result).toBe('run_leased');
  });

  test('a notification wakes a waiter without polling', async () => {
    const w = await world('postgres');
    const { id } = await w.driver().start('pay');
    const other = await open(w.location);
    vi.useFakeTimers({ toFake: ['setInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const woken = new Promise((resolve) => other.watcher.watch(id, 2, resolve));
    await w.approve(id);
    expect(await woken).toBe(3);
  });

  test('no output holds the password', async () => {
    const w = await world('postgres');
    const { id } = await w.driver().start('pay');
    const inQuery = `${w.location.replace(`:${PASSWORD}`, '')}&password=${PASSWORD}`;
    const runs = [
      [['-db', w.location, 'show', id], 0],
      [['-db', inQuery, 'pending'], 0],
      [['-db', w.location, 'show', 'abcdef'], 1],
      [['-db', w.location.replace(PASSWORD, `${PASSWORD}-wrong`), 'runs'], 1],
      [['-db', w.location.replace(PASSWORD, `${PASSWORD}#x`), 'runs'], 1],
      [['-db', w.location.replace(/:\d+\//, `:${await freePort()}/`), 'runs'], 1],
      [[w.location], 2],
      [['-db', w.location, 'runs', w.location], 2],
    ];
    for (const [args, code] of runs) {
      const result = await command('agentrt', args);
      expect([result.code, (result.stdout + result.stderr).includes(PASSWORD)]).toEqual([code, false]);
    }
  });

  test('copy moves a SQLite database whole, into an empty one only', async () => {
    const w = await world('sqlite');
    const long = { decide: ({ steps }) => call('pay', { n: steps.length, text: "it's\0".repeat(400) }) };
    await w.driver({ agent: long, policy: allowAll }).start('many', { maxSteps: 600, maxTokens: 5 });
    const { id } = await w.driver().start('pay');
    const target = await newLocation('postgres');
    const copy = () => command('agentrt', ['-db', w.location, 'copy', '-to', target]);
    const { head } = await verifyChain(w.store);
    expect((await copy()).stdout).toContain(`head: seq ${head.seq} ${head.hash}`);
    for (const table of ['runs', 'steps', 'approvals', 'bodies', 'budgets']) {
      expect(await sql(target, `SELECT CAST(COUNT(*) AS INTEGER) AS n FROM ${table}`)).toEqual(
        await w.sql(`SELECT COUNT(*) AS n FROM ${table}`),
      );
    }
    expect(await copy()).toMatchObject({ code: 1, stderr: expect.stringContaining('copy into an empty database') });
    expect((await command('agentrt', ['-db', target, 'approve', id, '-yes'])).code).toBe(0);
    const store = await open(target);
    expect((await w.driver({ store }).resume(id)).status).toBe('COMPLETED');
    expect((await verifyChain(store, { head })).intact).toBe(true);
  });
});
