import { expect, test } from 'vitest';
import { newLocation, onEachStore, open } from '../../test/support/stores.ts';

onEachStore('shared memory', (kind) => {
  test('writers that race add one entry a message, and one of them replaces the summary', async () => {
    const location = await newLocation(kind);
    const stores = [await open(location), await open(location)];
    const ids = Array.from({ length: 20 }, (_, n) => `m${n}`);
    await Promise.all(
      stores.flatMap(({ memories }) => ids.map((id) => memories.add('a', { messageId: id, text: id }))),
    );
    const [{ memories }] = stores;
    await memories.begin('a', { text: 'too late', archived: 0 }, [{ messageId: null, text: 'note' }]);
    expect(await memories.entries('a', 0)).toEqual(ids);
    expect(await memories.entries('b', 0)).toEqual([]);

    const { version } = await memories.summary('a');
    const won = await Promise.all(
      stores.map((one, n) => one.memories.replace('a', { version, text: `${n}`, archived: 18 })),
    );
    expect(won.toSorted()).toEqual([false, true]);
    expect(await memories.summary('a')).toEqual({ version: version + 1, text: `${won.indexOf(true)}`, archived: 18 });
    expect(await memories.entries('a', 18)).toEqual(['m18', 'm19']);
  });

  test('a database has one identity, and no other has it', async () => {
    const [here, there] = [await newLocation(kind), await newLocation(kind)];
    const identityOf = async (location: string) => (await open(location)).identity();
    expect(await identityOf(here)).toBe(await identityOf(here));
    expect(await identityOf(here)).not.toBe(await identityOf(there));
  });
});
