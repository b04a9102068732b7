// Two clients send requests in any order, racing and twice over, and a model of their calls says what each must get.
// They use the same keys and nonces. The server runs in this process, so that moving its clock lapses a permit.
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/core/index.ts';
import { loadGateConfig, serveGate } from '../../src/service/index.ts';
import { openStore } from '../../src/store/index.ts';
import { scratch } from '../support/scratch.ts';
import { writeConfig } from './gate-process.mjs';
import { CONFIG, pay, poster } from './support.ts';

const TTL_MS = 3_600_000;

/** What a peek says of a call. It is `permitted` while a permit can be had, and `pending` in doubt. */
type Status = 'permitted' | 'running' | 'pending' | 'done' | 'failed';
const AFTER_REPORT = { done: 'done', failed: 'failed', unknown: 'pending', not_started: 'permitted' } as const;
type Report = keyof typeof AFTER_REPORT;

interface Call {
  readonly client: string;
  readonly key: string;
  status: Status;
  runId?: string;
  result?: string;
  /** The one permit that is live, while the call is `running`. */
  live?: Permit;
}

interface Permit {
  readonly call: Call;
  readonly token: string;
  readonly nonce: string | undefined;
  reported?: Report;
}

const anyNonce = fc.constantFrom(undefined, 'a'.repeat(32), 'b'.repeat(32));
const kind = <Kind extends string>(...kinds: Kind[]) => fc.constantFrom(...kinds);
const anyStep = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      kind: kind('begin'),
      pick: fc.nat(3),
      nonces: fc.array(anyNonce, { minLength: 1, maxLength: 3 }),
    }),
  },
  {
    weight: 4,
    arbitrary: fc.record({
      kind: kind('report'),
      pick: fc.nat(),
      status: kind<Report>('done', 'failed', 'unknown', 'not_started', 'not_started'),
    }),
  },
  { weight: 4, arbitrary: fc.record({ kind: kind('renew', 'intrude'), pick: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ kind: kind('lapse') }) },
);

/** Each method sends requests, checks the answers against the model, and then moves the model on. */
class Clients {
  readonly calls: Call[] = ['ann', 'bob'].flatMap((client) =>
    ['x', 'y'].map((key): Call => ({ client, key, status: 'permitted' })),
  );
  readonly permits: Permit[] = [];
  readonly #post: ReturnType<typeof poster>;
  readonly #scope: string;

  constructor(url: string, scope: string) {
    this.#post = poster(url);
    this.#scope = scope;
  }

  async begin(call: Call, nonces: (string | undefined)[]) {
    const answers = await Promise.all(nonces.map((nonce) => this.#ask('begin', call, { nonce, ttl_ms: TTL_MS })));
    const won = call.status === 'permitted' ? answers.findIndex(({ permit }) => permit) : -1;
    if (call.status === 'permitted') {
      const token = answers[won]?.permit.token;
      expect([undefined, ...this.permits.map((permit) => permit.token)]).not.toContain(token);
      call.status = 'running';
      this.permits.push((call.live = { call, token, nonce: nonces[won] }));
    }
    for (const [index, answer] of answers.entries()) {
      const isHolder = index === won || (nonces[index] !== undefined && nonces[index] === call.live?.nonce);
      if (isHolder) expect(answer).toMatchObject({ status: 'permitted', permit: { token: call.live?.token } });
      else this.#expectAsModelled(call, answer);
    }
  }

  async peek(call: Call) {
    this.#expectAsModelled(call, await this.#ask('peek', call));
  }

  async renew(permit: Permit) {
    const { call, token } = permit;
    const { code } = await this.#post('renew', { token }, { client: call.client });
    expect(code).toBe(call.live === permit ? undefined : 'permit_lapsed');
  }

  /** Only a permit's first report is new. Any later one is that report again, perhaps under a newer permit. */
  async report(permit: Permit, status: Report) {
    const { call, token } = permit;
    if (!permit.reported) {
      permit.reported = status;
      call.status = AFTER_REPORT[status];
      call.live = undefined;
      if (status === 'done') call.result = token;
    }
    const send = () => this.#post('report', { token, status: permit.reported, result: token }, { client: call.client });
    for (const answer of await Promise.all([send(), send()])) this.#expectAsModelled(call, answer);
  }

  /** The other client tries a permit's token, its nonce and the id of its run. */
  async intrude({ call, token, nonce }: Permit) {
    const codeOf = async (route: string, body: object) =>
      (await this.#post(route, body, { client: call.client === 'ann' ? 'bob' : 'ann' })).code;
    expect(await codeOf('renew', { token })).toBe('permit_not_found');
    expect(await codeOf('report', { token, status: 'done' })).toBe('permit_not_found');
    expect(await codeOf('begin', { run_id: call.runId, nonce })).toBe('run_not_found');
    expect(await codeOf('peek', { run_id: call.runId })).toBe('run_not_found');
  }

  lapse() {
    for (const call of this.calls.filter(({ live }) => live)) {
      call.status = 'pending';
      call.live = undefined;
    }
  }

  async #ask(route: string, call: Call, more = {}) {
    const answer = await this.#post(route, pay(call.key, 0, { scope: this.#scope, ...more }), { client: call.client });
    expect(answer).toMatchObject({ http: 200, run_id: (call.runId ??= answer.run_id) });
    expect(this.calls.filter(({ runId }) => runId === answer.run_id)).toEqual([call]);
    return answer;
  }

  #expectAsModelled(call: Call, { status, result, permit }: Record<string, unknown>) {
    expect({ status, result, permit }).toEqual({ status: call.status, result: call.result, permit: undefined });
  }
}

test('in any order of requests, a call has one live permit, only its client reaches it, and a resend changes nothing', async () => {
  const folder = scratch();
  let aheadMs = 0;
  const clock = { ...systemClock, now: () => systemClock.now() + aheadMs };
  const store = await openStore(join(folder, 'runs.db'), { clock });
  const config = loadGateConfig(writeConfig(folder, CONFIG, { ann: {}, bob: {} }));
  const site = { store, config, metricsToken: undefined, log: console.error };
  const server = await serveGate({ ...site, host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.drain().then(() => store.close()));

  let runs = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(anyStep, { minLength: 8, maxLength: 20 }), async (steps) => {
      const clients = new Clients(server.url, `run ${runs++}`);
      const { calls, permits } = clients;
      for (const step of steps) {
        if (step.kind === 'lapse') {
          aheadMs += TTL_MS + 1;
          clients.lapse();
        } else if (step.kind === 'begin') {
          await clients.begin(calls[step.pick], step.nonces);
        } else if (permits.length > 0) {
          const permit = permits[step.pick % permits.length];
          await (step.kind === 'report' ? clients.report(permit, step.status) : clients[step.kind](permit));
          await clients.peek(permit.call);
        }
      }
      for (const call of calls) await clients.peek(call);
    }),
    { numRuns: 30 },
  );
});
