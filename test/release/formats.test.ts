// Each folder here holds what a release stored. Every later release must open it whole, so it is never edited.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../dist/index.js';
import { command } from '../support/process.ts';
import { onEachStore, sql as sqlOn } from '../support/stores.ts';
import { ARGS, consumer } from './consumer.mjs';
import { RELEASES, restore } from './restore.ts';

describe.each(RELEASES)('what release %s stored', (release) => {
  const restored = () => restore(release);

  onEachStore('runs', (kind) => {
    test('verify, and carry on from where they stood', async () => {
      const { run, database } = restored();
      const db = await database(kind);
      const store = await openStore(db);
      onTestFinished(() => store.close());
      const { driver, gate, effects } = consumer(store);
      const start = (key) => driver.start(key, { key });

      expect((await start('completed')).result).toEqual({ receipt: 'r1' });
      expect((await gate.call({ key: 'done', tool: 'pay', args: ARGS })).result).toEqual({ receipt: 'r1' });
      expect((await gate.call({ key: 'interrupted', tool: 'pay', args: ARGS })).approval.kind).toBe(
        'interrupted_side_effect',
      );
      expect(effects).toEqual([]);
      await run('agentrt', '-db', db, 'approve', (await start('pending')).id, '-yes');
      for (const key of ['pending', 'approved'])
        expect(await start(key)).toMatchObject({ status: 'COMPLETED', usage: { inputTokens: 14 } });
      expect(effects).toEqual([ARGS, ARGS]);

      const interrupted = { key: 'interrupted', tool: 'pay', args: ARGS };
      await run('agentrt', '-db', db, 'approve', (await gate.call(interrupted)).runId, '-yes');
      const { permit } = await gate.begin(interrupted);
      expect(await gate.report(permit.token, { status: 'done', result: permit.args })).toMatchObject({ result: ARGS });
      await run('agentrt', '-db', db, 'verify', '-state');
    });

    test.runIf(release === '0.1')(
      'are refused by the operator until migrate has run, which changes no event',
      async () => {
        const { run, database } = restored();
        const db = await database(kind);
        const events = await sqlOn(db, 'SELECT * FROM events ORDER BY seq');
        expect(await command('agentrt', ['-db', db, 'pending'])).toMatchObject({
          code: 1,
          stderr: expect.stringContaining('agentrt migrate'),
        });
        for (let times = 0; times < 2; times++)
          expect(await run('agentrt', '-db', db, 'migrate')).toContain('up to date');
        expect(JSON.parse(await run('agentrt', '-db', db, '-json', 'pending')).approvals).toHaveLength(2);
        expect(await sqlOn(db, 'SELECT * FROM events ORDER BY seq')).toEqual(events);
      },
    );
  });

  test('its database becomes one with the tables and indexes of a new one', async () => {
    const schemaOf = async (db: string) => {
      await (await openStore(db)).close();
      return sqlOn(db, 'SELECT name, sql FROM sqlite_master ORDER BY name');
    };
    const advice = 'a migration has changed; add another, or before its release run test/release/store-examples.mjs';
    const { cwd } = restored();
    expect(await schemaOf(join(cwd, 'runs.db')), advice).toEqual(await schemaOf(join(cwd, 'new.db')));
  });

  test('an export reads as it did, and its cursor keeps its place', async () => {
    const { cwd, run, read } = restored();
    await (await openStore(join(cwd, 'runs.db'))).close();
    expect(await run('agentrt', '-db', 'runs.db', 'export')).toBe(read('log.jsonl'));
    expect(await run('agentrt', '-db', 'runs.db', 'export', '-cursor', 'log.cursor')).toBe('');
  });

  test('a waiting question is answered under the stored baseline, and memory is kept', async () => {
    const { cwd, run, read } = restored();
    const [file] = readdirSync(join(cwd, 'agents/clerk/inbox')).filter((name) => name.endsWith('.json'));
    const archive = read('agents/clerk/memory.archive.md');
    expect(await run('ask', 'log', 'clerk')).toContain('Who reviews a change?');
    expect(await run('ask', 'wait', 'clerk', file.replace('.json', ''))).toContain('Tuesdays');
    expect(read('agents/clerk/memory.archive.md')).toContain(archive);
    expect(read('agents/clerk/memory.md')).toContain('When do we release?');
  });

  test('manifests, a proxy config and a catalog still pass', async () => {
    const { run } = restored();
    await run('agentrt', 'manifest', 'verify', '--agents', 'agents', '--baseline', 'agents/permissions.baseline.json');
    await run('agentrt', 'manifest', 'verify', '--agents', 'agents', '--baseline', 'manifest.yaml');
    await run('agentrt', 'manifest', 'verify', '--proxy', 'proxy.yaml', '--baseline', 'proxy-manifest.json');
    await run('agent-librarian', 'validate', 'catalog');
    expect(await run('agent-librarian', 'report', 'catalog')).toContain('clerk');
  });
});
