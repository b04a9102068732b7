// Faults that make these frameworks repeat an effect. Each also runs once without the gate, to show that it bites.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { verifyState } from '../../src/api/audit.ts';
import { approveShown, resolveShown } from '../../src/api/index.ts';
import { start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { open } from '../support/stores.ts';
import { FRAMEWORKS, pay } from './apps/shared.mjs';

const trials = Array.from({ length: Number(process.env.FAULT_TRIALS ?? 1) }, (_, index) => index + 1);
const shown = ({ id, runId, hash }) => ({ runId, approvalId: id, hash, by: 'tester' });

/** A conversation that has paused on one payment, which was then approved. */
async function approved(framework: string, gated: boolean, more = {}) {
  const folder = scratch({ effects: '' });
  const store = await open(`${folder}/runs.db`);
  const execute = (_, { amount }) => (appendFileSync(`${folder}/effects`, `${amount}\n`), { receipt: 'paid' });
  const options = gated ? { store, takeOverDead: true } : undefined;
  const app = (await import(`./apps/${framework}.mjs`)).app({
    execute,
    calls: [pay()],
    conversation: 'c1',
    options,
    ...more,
  });
  const { saved } = await app.start();
  writeFileSync(`${folder}/saved`, saved);
  if (gated) await approveShown(store, shown((await app.pending(saved))[0]));
  const worker = (die, input) =>
    start(process.execPath, [`${import.meta.dirname}/worker.mjs`, JSON.stringify({ framework, folder, gated, die })], {
      input,
    });
  return {
    app,
    saved,
    store,
    worker,
    effects: () => readFileSync(`${folder}/effects`, 'utf8').split('\n').filter(Boolean),
  };
}

async function killed({ app, saved, worker }) {
  expect((await worker(true, '').done).signal).toBe('SIGKILL');
  return app.force(saved).catch((error) => ({ error }));
}

async function raced({ worker }) {
  const workers = [worker(false, null), worker(false, null)];
  await expect.poll(() => workers.map(({ output }) => output.stderr)).toEqual(['ready\n', 'ready\n']);
  for (const { child } of workers) child.stdin.end();
  return Promise.all(workers.map(async ({ done }) => (await done).stdout));
}

const replayed = async ({ app, saved }) => [await app.force(saved), await app.force(saved)];
const edited = ({ app, saved }) =>
  app.force(saved.replace(/(amount\\*":)4242/g, (_, name) => `${name}9999`)).then(
    ({ text }) => text,
    ({ message }) => message,
  );

describe.each(FRAMEWORKS)('%s', (framework) => {
  test.each(trials)('G4: SIGKILL after the effect, then resume (%i)', async () => {
    const fault = await approved(framework, true);
    const { saved = fault.saved, text } = await killed(fault);
    const [approval] = await fault.app.pending(saved);
    expect([text, approval.interrupted]).toEqual([undefined, true]);
    await resolveShown(fault.store, { ...shown(approval), happened: true });
    expect((await fault.app.resume(saved)).text).toContain('was carried out');
    expect(fault.effects()).toEqual(['4242']);
    expect((await verifyState(fault.store)).problems).toEqual([]);
  });

  test.each(trials)('G3: two processes resume at once (%i)', async () => {
    const fault = await approved(framework, true);
    expect([await raced(fault), fault.effects()]).toEqual([['paid\n', 'paid\n'], ['4242']]);
  });

  test.each(trials)('G3: one approved state is resumed twice (%i)', async () => {
    for (const secret of framework === 'ai-sdk' ? [undefined, 'a signing secret'] : [undefined]) {
      const fault = await approved(framework, true, { secret });
      expect([await replayed(fault), fault.effects()]).toEqual([[{ text: 'paid' }, { text: 'paid' }], ['4242']]);
    }
  });

  test.each(trials)('G2: arguments are edited after approval (%i)', async () => {
    const fault = await approved(framework, true);
    expect([await edited(fault), fault.effects()]).toEqual([
      expect.stringContaining('already used for another call'),
      [],
    ]);
  });
});

test.each([
  ['langgraph', killed, ['4242', '4242']],
  ['langgraph', raced, ['4242', '4242']],
  ['openai-agents', replayed, ['4242', '4242']],
  ['ai-sdk', replayed, ['4242', '4242']],
  ['ai-sdk', edited, ['9999']],
])('without the gate, %s goes wrong (%#)', async (framework, cause, effects) => {
  const fault = await approved(framework, false);
  await cause(fault);
  expect(fault.effects()).toEqual(effects);
});
