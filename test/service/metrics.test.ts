import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createDriver, defaultPolicy } from '../../src/api/index.ts';
import { startCommand } from '../support/process.ts';
import { newLocation, onEachStore, open } from '../support/stores.ts';
import { tokenOf } from './gate-process.mjs';
import { pay, served } from './support.ts';

const TOKEN = 'metrics-token-0123456789';
const env = { AGENTRT_METRICS_TOKEN: TOKEN };
const scrape = (url, token = TOKEN) => fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
const linesAt = async (url) => (await (await scrape(url)).text()).split('\n');
const hasPromtool = !spawnSync('promtool', ['--version']).error;

async function busyGate(db = undefined) {
  const gate = await served({ caps: [{ tool: 'look', max: 4, per: '1h' }] }, { db, env });
  await gate.post('begin', pay('waits', 1));
  await gate.post('begin', pay('denied', 1000));
  await gate.post('begin', pay('lapses', 0, { ttl_ms: 1 }));
  const { permit } = await gate.post('begin', { key: 'k', tool: 'look' }, { client: 'bob' });
  await gate.post('report', { token: permit.token, status: 'done' }, { client: 'bob' });

  const usage = { inputTokens: 1000, outputTokens: 100 };
  const model = { name: 'priced', price: { input: 500, output: 0 }, generate: async () => ({ text: 'hi', usage }) };
  async function decide({ model: metered }) {
    await metered.generate({ messages: [{ role: 'user', content: 'hi' }] });
    return { kind: 'complete', result: 'hi' };
  }
  const store = await open(gate.db);
  await createDriver({ store, name: 'a "b"\\\nc', tools: [], policy: defaultPolicy(), model, agent: { decide } }).start(
    'greet',
  );
  return gate;
}

onEachStore('metrics', (kind) => {
  test('they tell what waits, doubt, verdicts, caps and cost, and count no event twice', async () => {
    const { url, post } = await busyGate(await newLocation(kind));
    await expect
      .poll(() => linesAt(url), { timeout: 30_000 })
      .toEqual(
        expect.arrayContaining([
          'agentrt_waiting_calls{owner="gate:ann"} 2',
          'agentrt_calls_in_doubt{owner="gate:ann"} 1',
          'agentrt_waiting_calls{owner="gate:bob"} 0',
          'agentrt_oldest_waiting_call_age_seconds{owner="gate:bob"} 0',
          expect.stringMatching(/^agentrt_oldest_waiting_call_age_seconds\{owner="gate:ann"\} (?!0$)/),
          'agentrt_verdicts_total{owner="gate:ann",verdict="deny"} 1',
          'agentrt_steps_ended_total{owner="gate:bob",status="done"} 1',
          'agentrt_cap_used_ratio{cap="look up to 4 calls in 1h"} 0.25',
          String.raw`agentrt_model_cost_usd_total{owner="a \"b\"\\\nc"} 0.5`,
        ]),
      );
    await post('begin', pay('denied too', 1000));
    for (const lines of await Promise.all([linesAt(url), linesAt(url)])) {
      expect(lines).toContain('agentrt_verdicts_total{owner="gate:ann",verdict="deny"} 2');
    }
  });
});

test('only the metrics token reads them, on the gate and on the web inbox, and promtool accepts both', async ({
  skip,
}) => {
  const gate = await busyGate();
  const web = startCommand('agentrt', ['-db', gate.db, '-json', 'web', '-listen', '0'], { env, cwd: gate.folder });
  await expect.poll(() => web.output.stdout, { timeout: 60_000 }).toContain('\n');
  const urls = [gate.url, JSON.parse(web.output.stdout).origin];
  for (const url of urls) {
    expect([(await fetch(`${url}/metrics`)).status, (await scrape(url, tokenOf('ann'))).status]).toEqual([401, 401]);
    expect(await linesAt(url)).toContain('agentrt_verdicts_total{owner="gate:ann",verdict="deny"} 1');
  }
  expect((await scrape((await served()).url)).status).toBe(404);

  skip(!hasPromtool && !process.env.CI, 'promtool is not installed');
  for (const url of urls) {
    const input = await (await scrape(url)).text();
    expect(spawnSync('promtool', ['check', 'metrics'], { input, encoding: 'utf8' })).toMatchObject({
      status: 0,
      stderr: '',
    });
  }
});
