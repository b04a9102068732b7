// What an operator is told when the shared database is set up wrongly.
import { randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { PASSWORD } from '../support/postgres-server.mjs';
import { newLocation, postgresUrl, sql } from '../support/stores.ts';
import { machine } from './fleet.ts';

async function refusalOf(AGENTRT_DB: string) {
  const { code, stderr } = await machine({ AGENTRT_DB }, { 'agents/a/AGENT.md': '' }).start('agent-runner', []).done;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: .*\n$/)]);
  expect(stderr).not.toContain(PASSWORD);
  return stderr;
}

describe.skipIf(!postgresUrl)('a runner that cannot use PostgreSQL says what to do about', () => {
  test('a missing password, or a wrong user', async () => {
    expect(await refusalOf(postgresUrl.replace(`:${PASSWORD}`, ''))).toMatch(/needs a password; .*PGPASSWORD/);
    expect(await refusalOf(postgresUrl.replace('tester', 'me@corp'))).toMatch(/refused the user or the password/);
  });

  test('a missing schema', async () => {
    expect(await refusalOf(`${postgresUrl}?options=-csearch_path%3Dabsent`)).toContain('CREATE SCHEMA');
  });

  test('a user who may not make tables', async () => {
    const [location, user] = [await newLocation('postgres'), `u${randomUUID().slice(0, 8)}`];
    const [{ schema }] = await sql(location, 'SELECT current_schema() AS schema');
    await sql(location, `CREATE ROLE ${user} LOGIN PASSWORD '${PASSWORD}'; GRANT USAGE ON SCHEMA ${schema} TO ${user}`);
    expect(await refusalOf(location.replace('tester', user))).toMatch(/permission denied.*connect as its owner/);
  });
});
