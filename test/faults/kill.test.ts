import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { sql } from '../support/stores.ts';
import { site } from './site.ts';

const KILLS = Number(process.env.KILLS ?? 40);
const SEED = Number(process.env.SEED ?? 1);
/** A new database this often, so that some kills fall on its creation. */
const KILLS_PER_DATABASE = 20;

test(
  `G3 to G7: ${KILLS} SIGKILLs lose nothing acknowledged and repeat no effect`,
  { timeout: KILLS * 5000 },
  async () => {
    const random = seeded(SEED);
    const totals = { kills: 0, databases: 0, event: 0, effect: 0, resolved: 0, rerun: 0 };
    while (totals.kills < KILLS) {
      const { consumer, noted, expectRecovery, lastJobBegun, db } = site();
      const count = Math.min(KILLS_PER_DATABASE, KILLS - totals.kills);
      const lifetimesMs = Array.from({ length: count }, () => random.below(random.pick([30, 100, 300])));
      const killInTurn = async () => {
        for (let ms = lifetimesMs.pop(); ms !== undefined; ms = lifetimesMs.pop()) {
          const done = new Set(noted('done'));
          let first = 1;
          while (done.has(String(first))) first++;
          const victim = consumer(first, Infinity);
          await once(victim.child.stdout, 'data');
          await sleep(ms);
          victim.child.kill('SIGKILL');
          expect(await victim.done).toMatchObject({ signal: 'SIGKILL', stderr: '' });
          totals.kills++;
        }
      };
      // Two at a time race for the same jobs, so each also sees the other die.
      await Promise.all([killInTurn(), killInTurn()]);
      // Those kills may all miss the effects. These two cannot.
      const interrupted = {};
      for (const side of ['before', 'after']) {
        const job = lastJobBegun() + (side === 'before' ? 1 : 2);
        expect(await consumer(job, job, { env: { DIE: side } }).done).toMatchObject({ signal: 'SIGKILL', stderr: '' });
        interrupted[side] = noted('interrupted').at(-1);
      }
      await expectRecovery();
      expect(noted('rerun')).toContain(interrupted.before);
      expect(noted('resolved')).toContain(interrupted.after);
      expect(await sql(db, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
      totals.databases++;
      for (const kind of ['event', 'effect', 'resolved', 'rerun']) totals[kind] += noted(kind).length;
    }
    if (process.env.KILLS) console.log(totals);
  },
);
