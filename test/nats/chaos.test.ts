import { watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { approveShown, openStore, rejectShown, resolveShown } from '../../src/api/index.ts';
import { getApproval } from '../../src/operator/index.ts';
import { locateProject } from '../../src/project/index.ts';
import { newQuestion, openTransport } from '../../src/transport/index.ts';
import { CLAIM_TTL_MS } from '../../src/transport/nats/subjects.ts';
import { hasNats, startNats } from '../support/nats-server.ts';
import { PASSWORD, sql, startPostgres } from '../support/postgres-server.mjs';
import { seeded } from '../support/random.mjs';
import { postgresUrl } from '../support/stores.ts';
import { machine } from './fleet.ts';

// Each question adds a mark to a file of its own, so a repeated effect shows as a second mark. A write to one of those
// files sets off each fault, so that it lands in an effect. The seed fixes the order of faults, and not their timing.
// For an interrupted effect, the operator looks at the file and approves another attempt if it finds no mark.
// With the runtime altered to retry interrupted effects unasked, this test fails at 100 questions.
// At full size: CHAOS_QUESTIONS=1000 npx vitest run test/nats/chaos.test.ts
const QUESTIONS = Number(process.env.CHAOS_QUESTIONS ?? 100);
const SEED = Number(process.env.CHAOS_SEED ?? 1);
const QUESTIONS_PER_FAULT = 20;
const ASKERS = 16;
const LEASE_MS = 2000;
const FREEZE_MS = Math.max(LEASE_MS, CLAIM_TTL_MS) + 3000;
const OUTAGE_MS = 500;

// A question lists its replies, one a line. In sh, to be quick.
const MODEL = `taken=0
while IFS= read -r line; do
  case $line in "Distil the memory"*) distil=1;; "reply "*) set -- "$@" "\${line#reply }";; "# Earlier step") taken=$((taken + 1));; esac
done
if [ "$distil" ]; then echo 'A summary.'; else shift $taken; printf '%s\\n' "$1"; fi`;
const AGENT = `---
model: "cmd:/bin/sh model.sh"
tools: [edit_file, ask]
permissions: { write: ["out/*"], ask: [b] }
auto: [{ tool: edit_file, when: { path: "out/free-*" } }]
memoryThreshold: 100
---`;

/** The side effect: a mark in a file of its own, which would show a second time. */
const mark = (path: string) => ({ tool: 'edit_file', args: { edits: [{ path, old: 'marks:', new: 'marks:X' }] } });
const bodyOf = (name: string, ...calls: object[]) =>
  [name, ...[...calls, { answer: `answer-${name}` }].map((reply) => `reply ${JSON.stringify(reply)}`)].join('\n');

/** Every question has an effect. Every third has another that waits for a decision, some in a second agent's run. */
function planOf(n: number) {
  const name = `q${n}`;
  const [free, gated] = [`out/free-${n}`, n % 3 === 0 && `out/${n % 15 === 0 ? 'refused' : 'gated'}-${n}`];
  const delegates = n % 9 === 0;
  const second = delegates
    ? { tool: 'ask', args: { agent: 'b', question: bodyOf(`sub${n}`, mark(gated)) } }
    : gated && mark(gated);
  const body = bodyOf(name, mark(free), ...(second ? [second] : []));
  return {
    name,
    body,
    paths: gated ? [free, gated] : [free],
    names: delegates ? [name, `sub${n}`] : [name],
    byCommand: n % 25 === 12,
  };
}

test.skipIf(!hasNats || !postgresUrl)(
  `G3, G4, G6, G7: three runners answer ${QUESTIONS} questions while they are killed or frozen, and both servers crash`,
  { timeout: 120_000 + QUESTIONS * 1000 },
  async () => {
    const random = seeded(SEED);
    const [postgres, nats] = [await startPostgres(), await startNats(`authorization { token: "${PASSWORD}" }`)];
    onTestFinished(postgres.stop);
    const env = { ASK_TRANSPORT: `nats://${PASSWORD}@${nats.host}` };
    const store = await openStore(postgres.url);
    const laptop = machine(env);
    const transport = await openTransport(locateProject({ AGENTS_DIR: laptop.root }), env.ASK_TRANSPORT);
    const ended = new AbortController();
    onTestFinished(async () => void (ended.abort(), await transport.close(), await store.close()));

    const plans = Array.from({ length: QUESTIONS }, (_, n) => planOf(n));
    const paths = plans.flatMap((plan) => plan.paths);
    const files = { 'model.sh': MODEL, 'agents/a/AGENT.md': AGENT, 'agents/b/AGENT.md': AGENT };
    const blanks = Object.fromEntries(paths.map((path) => [path, 'marks:']));
    const outputs = [];
    const sites = [0, 1, 2].map(() => ({
      ...machine({ ...env, AGENTRT_DB: postgres.url }, { ...files, ...blanks }),
      running: undefined,
      thawed: undefined,
    }));
    async function startRunner(site) {
      ended.signal.throwIfAborted();
      site.running = await site.runner(['a', 'b'], ['--lease', `${LEASE_MS}ms`]);
      outputs.push(site.running.output);
    }
    await Promise.all(sites.map(startRunner));
    const marksOf = (path: string) =>
      sites
        .map(({ read }) => read(path))
        .join('')
        .split('X').length - 1;

    // The operator hears of approvals only as an asker does. In doubt, they look at the files.
    const decisions = new Map<string, Promise<void>>();
    const [askedAgain, ranEarly] = [[], []];
    async function decide(runId: string, approvalId: string) {
      const { status, hash, interrupted, args } = await getApproval(store, runId, approvalId);
      const [{ path }] = args.edits;
      const shown = { runId, approvalId, hash, by: 'operator' };
      if (status !== 'pending') return;
      if (!interrupted && marksOf(path) > 0) ranEarly.push(path);
      try {
        if (path.includes('refused')) await rejectShown(store, { ...shown, continue: true });
        else if (marksOf(path) > 0) await resolveShown(store, { ...shown, happened: true });
        else if ((await approveShown(store, shown)) && interrupted) askedAgain.push(path);
      } catch (error) {
        // An outcome that came late has voided it.
        if ((await getApproval(store, runId, approvalId)).status === 'pending') throw error;
      }
    }
    const hear = (runId: string, id: string) => decisions.has(id) || decisions.set(id, decide(runId, id));

    /** Runs `ask`, and again if it began while NATS was down. */
    async function askCommand(...args: string[]) {
      ended.signal.throwIfAborted();
      const { child, output, done } = laptop.start('ask', args);
      outputs.push(output);
      child.stderr.on('data', () => {
        for (const [, runId, id] of output.stderr.matchAll(/ approve (\w+) -approval (\w+)\n/g)) hear(runId, id);
      });
      const { code, stdout, stderr } = await done;
      if (code === 4 && stderr.startsWith('error: cannot connect')) return askCommand(...args);
      expect(code, stderr).toBe(0);
      return JSON.parse(stdout);
    }

    async function askOnce({ body, byCommand }) {
      if (byCommand) {
        const { id } = await askCommand('a', body, '--async', '--json');
        return askCommand('wait', 'a', id, '--json', '--timeout', '0');
      }
      const question = newQuestion({ from: 'human', to: 'a', body });
      await transport.send(question);
      const onNotice = ({ approval }) => approval && hear(approval.run_id, approval.id);
      const answer = await transport.awaitAnswer('a', question.id, {
        signal: AbortSignal.any([ended.signal]),
        onNotice,
      });
      await transport.discard(answer);
      return answer;
    }

    // Questions are let out a batch for each fault, so that every fault meets work.
    let [allowed, taken] = [0, 0];
    const asker = async () => {
      for (let n = taken++; n < QUESTIONS; n = taken++) {
        await expect.poll(() => allowed).toBeGreaterThan(n);
        expect(await askOnce(plans[n])).toMatchObject({ answer: `answer-q${n}` });
      }
    };

    /** Strikes one of the runners that are awake in the midst of an effect, if one comes. */
    async function strike(blow: (site) => unknown) {
      const awake = sites.filter(({ thawed }) => !thawed);
      let changes = 1 + random.below(12);
      const watchers = [];
      const site = await new Promise((resolve) => {
        for (const one of awake) watchers.push(watch(join(one.root, 'out'), () => --changes === 0 && resolve(one)));
        setTimeout(resolve, 3000, awake[0]);
      });
      for (const watcher of watchers) watcher.close();
      await blow(site);
    }
    const restart = (server) =>
      strike(async () => void (await server.crash(), await sleep(OUTAGE_MS, undefined, ended), await server.start()));
    const faults = {
      kill: () =>
        strike(async (site) => {
          site.running.child.kill('SIGKILL');
          expect((await site.running.done).signal).toBe('SIGKILL');
          await startRunner(site);
        }),
      freeze: () =>
        strike((site) => {
          site.running.child.kill('SIGSTOP');
          site.thawed = sleep(FREEZE_MS).then(
            () => void (site.running.child.kill('SIGCONT'), (site.thawed = undefined)),
          );
        }),
      nats: () => restart(nats),
      postgres: () => restart(postgres),
    };
    const struck = { kill: 0, freeze: 0, nats: 0, postgres: 0 };
    const saboteur = async () => {
      for (let round = []; allowed < QUESTIONS;) {
        if (round.length === 0) round = ['kill', 'kill', 'freeze', 'nats', 'postgres'];
        const [fault] = round.splice(random.below(round.length), 1);
        if (fault === 'freeze') await Promise.all(sites.map(({ thawed }) => thawed));
        allowed += QUESTIONS_PER_FAULT;
        await faults[fault]();
        struck[fault]++;
        await expect.poll(() => taken).toBeGreaterThan(Math.min(allowed, QUESTIONS - 1));
      }
      await Promise.all(sites.map(({ thawed }) => thawed));
    };

    const began = performance.now();
    await Promise.all([saboteur(), ...Array.from({ length: ASKERS }, asker)]);
    await Promise.all(decisions.values());
    const seconds = Math.round((performance.now() - began) / 1000);
    for (const { running } of sites) running.child.kill('SIGTERM');
    for (const { running } of sites) expect((await running.done).code, running.output.stderr).toBe(0);

    const isWrong = (path: string) => {
      const [marks, most] = [marksOf(path), 1 + askedAgain.filter((again) => again === path).length];
      return path.includes('refused') ? marks > 0 : marks < 1 || marks > most;
    };
    expect({ wrong: paths.filter(isWrong), ranEarly }).toEqual({ wrong: [], ranEarly: [] });

    const names = plans.flatMap((plan) => plan.names).sort();
    const logged = [];
    for await (const { body, answer } of transport.messages()) logged.push(answer ?? body.split('\n')[0]);
    expect(logged.sort()).toEqual(names.flatMap((name) => [name, `answer-${name}`]).sort());
    expect([await transport.pending('a'), await transport.pending('b')]).toEqual([[], []]);

    const entries = await sql(postgres.url, 'SELECT agent, entry FROM memory_entries ORDER BY seq');
    expect(entries.map(({ entry }) => /Q: (\w+)/.exec(entry)[1]).sort()).toEqual(names);
    const remembered = entries.flatMap(({ agent, entry }) => (agent === 'a' ? entry : [])).join('');
    for (const { read } of sites) {
      const copy = read('agents/a/memory.archive.md') + read('agents/a/memory.log.md');
      expect([copy !== '' && remembered.startsWith(copy), read('agents/a/memory.local.md')]).toEqual([true, '']);
    }
    expect((await store.memories.summary('a')).text).toBe('A summary.\n');

    const verified = await laptop.start('agentrt', ['-db', postgres.url, 'verify', '-state']).done;
    expect(verified.code, verified.stdout + verified.stderr).toBe(0);
    expect(JSON.stringify(outputs)).not.toContain(PASSWORD);

    const approvals = await sql(
      postgres.url,
      'SELECT kind, status, count(*)::int FROM approvals GROUP BY 1, 2 ORDER BY 1, 2',
    );
    const marks = paths.map(marksOf);
    const effects = { once: marks.filter((n) => n === 1).length, more: marks.filter((n) => n > 1).length };
    console.info(
      JSON.stringify({
        seed: SEED,
        seconds,
        struck,
        effects,
        askedAgain: askedAgain.length,
        approvals,
        verify: verified.stdout,
      }),
    );
  },
);
