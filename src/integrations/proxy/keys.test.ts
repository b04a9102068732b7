import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createGate, defineTool, lastOf, manualClock } from '../../runtime/index.ts';
import { openStore } from '../../store/index.ts';
import { Keys } from './keys.ts';

test('G10: the last generation is found in a logarithm of look-ups, from any hint', async () => {
  await fc.assert(
    fc.asyncProperty(fc.nat(1_000_000), fc.nat(), async (count, guess) => {
      const known = (guess % (count + 1)) - 1;
      let looks = 0;
      const find = async (index: number) => (looks++, index < count ? `item ${index}` : undefined);
      expect(await lastOf(find, known)).toEqual({
        index: count - 1,
        item: count > 0 ? `item ${count - 1}` : undefined,
      });
      expect(looks).toBeLessThanOrEqual(2 * Math.log2(count - known) + 3);
    }),
  );
});

test('whichever process is asked, a change runs unless it repeats the last one within the window', async () => {
  const WINDOW_MS = 10;
  const step = fc.record({ process: fc.nat(2), server: fc.nat(1), value: fc.nat(2), afterMs: fc.nat(7) });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 30, size: 'max' }), async (steps) => {
      const clock = manualClock();
      const store = await openStore(':memory:', { clock });
      let executions = 0;
      const tool = defineTool({
        name: 'set',
        description: '',
        input: {},
        effect: 'local_mutation',
        execute: () => executions++,
      });
      const servers = ['a', 'b'].map((name) => ({
        name,
        gate: createGate({ store, name, tools: [tool], policy: () => ({ outcome: 'allow' }) }),
        keys: [0, 1, 2].map(() => new Keys(store, name, 'salt')),
        last: { value: -1, at: 0 },
      }));
      for (const { process, server: index, value, afterMs } of steps) {
        await clock.advance(afterMs);
        const server = servers[index]!;
        const isRetry = server.last.value === value && clock.now() - server.last.at < WINDOW_MS;
        const before = executions;
        const { key } = await server.keys[process]!.slotFor(tool.definition, { value }, WINDOW_MS);
        await server.gate.call({ key, scope: server.name, tool: 'set', args: { value } });
        expect(executions - before).toBe(isRetry ? 0 : 1);
        if (!isRetry) server.last = { value, at: clock.now() };
      }
      await store.close();
    }),
    { numRuns: 40 },
  );
});
