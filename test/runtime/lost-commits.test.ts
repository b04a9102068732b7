import { describe, expect, test } from 'vitest';
import { cancelRun, resumeRun } from '../../src/core/index.ts';
import { verifyChain } from '../../src/operator/index.ts';
import { flakyRelay, snaringRelay } from '../support/relays.ts';
import { open, postgresUrl } from '../support/stores.ts';
import { allowAll, call, complete, world } from '../support/world.ts';

const threePayments = [0, 1, 2].map((n) => call('pay', { n })).concat(complete());

describe.skipIf(!postgresUrl)('PostgreSQL, over a connection that is cut', () => {
  const planned = async (store, id, transition) => store.plan(await store.load(id), transition);
  const cancelling = (draft) => cancelRun(draft, { by: 'tester' });

  test.each([
    ['request', 2, 8],
    ['answer', 2, 8],
    ['request', 4, 3],
    ['answer', 4, 3],
  ])('G4, G5: a commit whose %s was lost (one in %i) lands once, and no tool runs again', async (loses, nth, cuts) => {
    const w = await world('postgres');
    const { url, state } = await flakyRelay(w.location, loses, nth);
    const seen = [];
    const run = await w
      .driver({
        store: await open(url),
        script: threePayments,
        policy: allowAll,
        observer: (event) => seen.push(event),
      })
      .start('pay');
    expect([run.status, state.cuts]).toEqual(['COMPLETED', cuts]);
    expect(w.effects).toEqual([{ n: 0 }, { n: 1 }, { n: 2 }]);
    expect(seen).toEqual(await w.events(run.id));
    expect(await verifyChain(w.store)).toMatchObject({ intact: true, checked: 16 });
  });

  test.each([
    ['is there', 'SELECT'],
    ['was cleared away as old', 'DELETE FROM agentrt_receipts'],
  ])("G5: a lost answer is read back when the writer's last receipt %s", async (_, meanwhile) => {
    const w = await world('postgres');
    const relay = await snaringRelay(w.location);
    const store = await open(relay.url);
    const { id } = await w.driver({ store }).start('pay');
    await w.sql(meanwhile);
    const change = await planned(store, id, cancelling);
    const caught = relay.snare({ late: false });
    expect(await store.commit(change)).toBe(true);
    expect(caught.request).toBeDefined();
    expect(await w.events(id, 'run.finished')).toHaveLength(1);
  });

  test.each([
    ['alone', () => {}],
    ['with a body', (draft) => draft.emit('step.ended', { output: draft.addBody(0, '1') })],
  ])('G7: a takeover %s that was reported as refused cannot land later', async (_, more) => {
    const w = await world('postgres');
    const relay = await snaringRelay(w.location);
    const store = await open(relay.url);
    const { id } = await w.driver({ store }).start('pay');
    await w.sql(`UPDATE runs SET lease_holder = 'first', lease_expires_at = now_ms() + 60000`);
    const change = await planned(store, id, (draft) => {
      resumeRun(draft, { holder: 'second', holderIsGone: false, manifestSha256: null });
      more(draft);
    });
    const caught = relay.snare({ late: true });
    expect(await store.commit(change)).toBe(false);
    expect(caught.request).toBeDefined();
    await w.expireLeases();
    await caught.release();
    expect((await w.store.load(id)).run.leaseHolder).toBe('first');
  });
});
