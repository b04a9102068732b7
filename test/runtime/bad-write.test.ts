import { constants } from 'node:buffer';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cancelRun } from '../../src/core/index.ts';
import { verifyChain, verifyState } from '../../src/operator/index.ts';
import { onEachStore } from '../support/stores.ts';
import { world } from '../support/world.ts';

const inRun = (fields: object) => (change) => ({
  ...change,
  after: { ...change.after, run: { ...change.after.run, ...fields } },
});
const inEvents = (fields: object) => (change) => ({
  ...change,
  events: change.events.map((event) => ({ ...event, ...fields })),
});

/** Each spoils a planned change, in a way that both databases must refuse. */
const SPOILERS = {
  NaN: inRun({ costUsd: NaN }),
  'NaN where NULL is allowed': inRun({ finishedAt: NaN }),
  Infinity: inRun({ costUsd: Infinity }),
  undefined: inRun({ detail: undefined }),
  'an object': inRun({ detail: {} }),
  'a boolean': inRun({ steps: true }),
  'NULL where it is not allowed': inRun({ costUsd: null }),
  'an event with no type': inEvents({ type: null }),
  'a step that exists already': (change) => ({ ...change, steps: [{ ...change.before.step, id: 'other' }] }),
};
/** SQLite can store these. */
const POSTGRES_SPOILERS = {
  'a NUL': inRun({ detail: 'a\0b' }),
  'a NUL in an event': inEvents({ payloadJson: '"\0"' }),
  'a fraction for a whole number': inRun({ steps: 1.5 }),
  'a number out of range': inRun({ inputTokens: 1e30 }),
  'a text for a number': inRun({ steps: 'many' }),
};

onEachStore('G5 a bad write fails its own run alone', (kind) => {
  const spoilers = kind === 'sqlite' ? SPOILERS : { ...SPOILERS, ...POSTGRES_SPOILERS };

  /** Cancels a waiting run for each of `spoils`, all in one turn, and checks that just the spoiled ones failed. */
  async function cancelTogether(w, spoils: (((change) => unknown) | undefined)[]) {
    const ids = await Promise.all(spoils.map(async () => (await w.driver().start('pay')).id));
    const states = await Promise.all(ids.map((id) => w.store.load(id)));
    const changes = states.map((state) => w.store.plan(state, (draft) => cancelRun(draft, { by: 'tester' })));
    const outcomes = await Promise.all(
      changes.map((change, n) => w.store.commit(spoils[n]?.(change) ?? change).catch(({ code }) => code)),
    );
    expect(outcomes).toEqual(spoils.map((spoil) => (spoil ? 'store_failed' : true)));
    for (const [n, id] of ids.entries()) {
      expect((await w.store.load(id)).run).toEqual(spoils[n] ? states[n].run : changes[n].after.run);
    }
    expect(await verifyChain(w.store)).toMatchObject({ intact: true });
    expect(await verifyState(w.store)).toMatchObject({ problems: [] });
  }

  // Twelve are enough for PostgreSQL to merge them, and three are not.
  test.each(Object.keys(spoilers))('when it holds %s', async (name) => {
    const w = await world(kind);
    for (const count of [3, 12]) await cancelTogether(w, Array(count).fill(undefined).with(1, spoilers[name]));
  });

  test('when it is too large to store', async () => {
    await cancelTogether(await world(kind), [
      undefined,
      inRun({ detail: 'x'.repeat(constants.MAX_STRING_LENGTH) }),
      undefined,
    ]);
  });

  test('however many there are, and wherever they stand in the commit', async () => {
    const w = await world(kind);
    const name = fc.option(fc.constantFrom(...Object.keys(spoilers)), { freq: 2 });
    const property = fc.asyncProperty(fc.array(name, { minLength: 1, maxLength: 20, size: 'max' }), (names) =>
      cancelTogether(
        w,
        names.map((each) => spoilers[each]),
      ),
    );
    await fc.assert(property, { numRuns: 8 });
  });
});
