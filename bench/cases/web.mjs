// The web inbox in real Chromium, on a large database and on a small one, both written by the real runtime.
import { createGate, defineTool } from '../../dist/index.js';
import { launchChromium, startWeb } from '../../scripts/browser.mjs';
import { interleaved, median } from '../measure.mjs';
import { drawn, loadMs, signedIn } from '../pages.mjs';
import { sqlite, withStore } from '../workload.mjs';

const AT_ONCE = 250;
const DECISIONS = 15;
const OTHER_PAGES = 2;

const refund = defineTool({
  name: 'refund',
  description: 'Pays an order back',
  input: { type: 'object', properties: { order: { type: 'string' }, usd: { type: 'number' } } },
  effect: 'remote_mutation',
  execute: () => Date.now(),
});
const gateOn = (store) =>
  createGate({
    store,
    tools: [refund],
    policy: ({ args }) => ({ outcome: args.usd > 50 ? 'require_approval' : 'allow' }),
  });
const callOf = (n, usd) => ({ key: `call ${n}`, tool: 'refund', args: { order: `A-${n}`, usd } });

/** Every `every`th run waits for approval. */
async function fill(store, runs, every) {
  const gate = gateOn(store);
  for (let begun = 0; begun < runs; begun += AT_ONCE) {
    const batch = Array.from({ length: Math.min(AT_ONCE, runs - begun) }, (_, index) => begun + index);
    await Promise.all(batch.map((n) => gate.call(callOf(n, n % every === 0 ? 80 : 20))));
  }
}

/** From a click on Approve until other pages have dropped the call, and until its tool runs in this process. */
async function decide(context, { origin }, store) {
  const pages = await Promise.all(Array.from({ length: 1 + OTHER_PAGES }, () => context.newPage()));
  for (const page of pages) await page.goto(origin);
  const [deciding, ...others] = pages;
  await deciding.evaluate(() => addEventListener('click', () => (window.clickedAt = Date.now()), true));
  const [shown, woken] = [[], []];
  for (let made = 0; made < DECISIONS; made++) {
    const call = callOf(made * 10, 80);
    const waiting = gateOn(store).call({ ...call, waitMs: 60_000 });
    const row = `.row > a[href$="${(await gateOn(store).peek(call)).approval.id}"]`;
    await Promise.all(pages.map((page) => drawn(page, row)));
    await drawn(deciding, `${row}[aria-current]`);
    const dropped = Promise.all(others.map((page) => drawn(page, row, true)));
    await deciding.getByRole('button', { name: 'Approve', exact: true }).click();
    const [times, { result: ranAt }] = [await dropped, await waiting];
    const clickedAt = await deciding.evaluate(() => window.clickedAt);
    shown.push(Math.max(...times) - clickedAt);
    woken.push(ranAt - clickedAt);
  }
  return { shown, woken };
}

const delayRow = (measure, samples) => ({
  measure,
  value: median(samples),
  unit: 'ms',
  atMost: 250,
  detail: `the slowest of ${samples.length}: ${Math.max(...samples)} ms`,
});

async function measure(largeDb, smallDb) {
  await withStore(largeDb, (store) => fill(store, 100_000, 10));
  await withStore(smallDb, (store) => fill(store, 30, 1));
  const [browser, largeWeb, smallWeb] = [await launchChromium(), await startWeb(largeDb), await startWeb(smallDb)];
  try {
    const [large, small] = [await signedIn(browser, largeWeb), await signedIn(browser, smallWeb)];
    const load = await interleaved(11, { large: () => loadMs(large, largeWeb), small: () => loadMs(small, smallWeb) });
    const { shown, woken } = await withStore(largeDb, (store) => decide(large, largeWeb, store));
    await Promise.all(large.pages().map((page) => page.close()));
    const { runs } = await interleaved(5, { runs: () => loadMs(large, largeWeb, 'runs', '.run-row') });
    const { overview } = await interleaved(5, { overview: () => loadMs(large, largeWeb, 'overview', '.plot') });
    return [
      { measure: 'the inbox, 10,000 approvals and 100,000 runs', value: load.large, unit: 'ms', atMost: 1000 },
      {
        measure: 'against 30 approvals',
        value: load.large / load.small,
        unit: 'x',
        atMost: 1.5,
        detail: `${load.small.toFixed(0)} ms`,
      },
      delayRow(`a decision shows in ${OTHER_PAGES} other pages`, shown),
      delayRow('and wakes its run in another process', woken),
      { measure: 'the list of runs', value: runs, unit: 'ms' },
      { measure: 'the overview, while the chain is checked', value: overview, unit: 'ms' },
    ];
  } finally {
    await Promise.all([browser.close(), largeWeb.stop(), smallWeb.stop()]);
  }
}

export default async function* () {
  yield* await sqlite.fresh((large) => sqlite.fresh((small) => measure(large, small)));
}
