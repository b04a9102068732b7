// Real processes that race for a cap or a grant, and are killed while they do.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { start } from '../support/process.ts';
import { onEachStore } from '../support/stores.ts';
import { hasSsh, office } from './office.ts';

const PROCESSES = 8;
const ROUNDS = Number(process.env.RACE_ROUNDS ?? 1);
/** Both the cap of 1,000 and the grant have room for this many refunds of 25. */
const ROOM = 40;

describe.skipIf(!hasSsh)('G11, G12', () => {
  onEachStore(`${PROCESSES} processes that are killed as they race`, (kind) => {
    test.each(Array(ROUNDS).fill(['cap', 'grant']).flat())('use a %s to the full, and no further', async (limit) => {
      const o = await office(kind);
      const effects = join(o.folder, 'effects');
      const racer = (file = effects) =>
        start(process.execPath, [join(import.meta.dirname, 'racer.mjs'), o.location, file, limit, o.file]);
      if (limit === 'grant') {
        const runId = (await racer('').done).stdout.trim();
        const granted = await o.agentrt(
          'grant',
          runId,
          '-for',
          '1h',
          '-uses',
          String(ROOM),
          '-when',
          'usd: {max: 25}',
          '-key',
          o.keys.cy,
          '-yes',
        );
        expect(granted).toMatchObject({ code: 0 });
      }

      // Each dies in the middle of its second batch of calls, and another takes its place.
      const lane = async (_, number) => {
        const doomed = racer();
        doomed.child.stdout.once('data', () => setTimeout(() => doomed.child.kill('SIGKILL'), number));
        await doomed.done;
        expect(await racer().done).toMatchObject({ code: 0, stderr: '' });
      };
      await Promise.all(Array.from({ length: PROCESSES }, lane));

      const paid = readFileSync(effects, 'utf8').trim().split('\n');
      const started = await o.sql('SELECT args_json, status FROM steps WHERE attempts > 0');
      const numberOf = ({ args_json: args }) => String(JSON.parse(args).value.n);
      expect([started.length, new Set(paid).size]).toEqual([ROOM, paid.length]);
      // A process can die between its intent and its effect. That call is in doubt, and keeps its place.
      expect(started.map(numberOf)).toEqual(expect.arrayContaining(paid));
      expect(paid).toEqual(expect.arrayContaining(started.filter(({ status }) => status === 'done').map(numberOf)));
      expect(await o.agentrt('verify', '-state', '-approvers', o.file)).toMatchObject({ code: 0 });
    });
  });
});
