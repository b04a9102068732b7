// A program on the built library, for faults to befall: consumer.mjs <db> <journal> <first job> <last job>.
// Its journal is the outside world: each effect, and all that the library acknowledged, is appended there.
// With UNATTENDED set, it leaves at the first call that needs an approval.
// With ALONE set, it leaves at the first call said to be running elsewhere, and notes it as stalled.
// With DIE set to `before` or `after`, it kills itself inside its first tool call, on that side of the effect.
import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as agentrt from '../../dist/index.js';
import { pendingApproval } from '../../dist/view.js';

const [db, journal, first, last] = process.argv.slice(2);
const note = (...words) => appendFileSync(journal, `${words.join(' ')}\n`);

function die(label) {
  note('interrupted', label);
  process.kill(process.pid, 'SIGKILL');
}

// Not a JSON Schema, whose validator would take longer to load than most of these processes live.
const anything = { '~standard': { validate: (value) => ({ value }), jsonSchema: { input: () => ({}) } } };
const tool = (name, effect) =>
  agentrt.defineTool({
    name,
    description: name,
    input: anything,
    effect,
    async execute({ label }) {
      await sleep(1);
      if (process.env.DIE === 'before') die(label);
      note('effect', label);
      if (process.env.DIE === 'after') die(label);
      await sleep(1);
      return label.repeat(100);
    },
  });
const agent = {
  async decide({ run, steps, model }) {
    await model.generate({ messages: [] });
    const name = ['write', 'pay'][steps.length];
    return name ? { kind: 'tool_call', tool: name, args: { label: `${run.goal}.${name}` } } : { kind: 'complete' };
  },
};

async function work(store) {
  const observer = ({ seq, hash }) => note('event', seq, hash);
  const tools = [tool('write', 'local_mutation'), tool('pay', 'remote_mutation')];
  const common = { store, tools, policy: agentrt.defaultPolicy(), observer, takeOverDead: true, leaseTtlMs: 600_000 };
  const model = { name: 'stand-in', generate: async () => ({ text: 'ok' }) };
  const driver = agentrt.createDriver({ ...common, agent, model, limits: { maxModelCalls: 1000 } });
  const gate = agentrt.createGate(common);

  /** As a careful operator: an interrupted call runs again only if the journal shows that it did not happen. */
  async function decide(runId) {
    const { id, hash, interrupted, args } = await pendingApproval(store, runId);
    const decision = { runId, approvalId: id, hash, by: 'consumer', observer };
    const happened = interrupted && readFileSync(journal, 'utf8').includes(`effect ${args.label}\n`);
    await (happened ? agentrt.resolveShown(store, { ...decision, happened }) : agentrt.approveShown(store, decision));
    if (interrupted) note(happened ? 'resolved' : 'rerun', args.label);
  }

  async function advance(job) {
    const key = `job${job}`;
    const answer = await (job % 2
      ? driver.start(key, { key })
      : gate.call({ key, tool: 'pay', args: { label: `${key}.pay` } }));
    if (answer.status === 'COMPLETED' || answer.status === 'done') return true;
    if (process.env.UNATTENDED) process.exit(0);
    if (answer.status === 'running' && process.env.ALONE) {
      note('stalled', key);
      process.exit(0);
    }
    if (answer.status === 'running') await sleep(5);
    else if (answer.status === 'pending' || answer.status === 'WAITING_FOR_APPROVAL')
      await decide(answer.runId ?? answer.id);
    else throw new agentrt.AgentrtError('job_failed', `${key} ended as ${answer.status}`);
    return false;
  }

  const raced = (error) => {
    if (!/^(run_leased|no_pending_approval|approval_not_pending|approval_changed)$/.test(error.code)) throw error;
    return sleep(5, false);
  };
  let next = Number(first);
  const lane = async () => {
    for (let job = next++; job <= Number(last); job = next++) {
      while (!(await advance(job).catch(raced)));
      note('done', job);
    }
  };
  await Promise.all([lane(), lane(), lane()]);
}

console.log('ready');
try {
  const store = await agentrt.openStore(db, { lockTimeoutMs: Number(process.env.LOCK_TIMEOUT_MS ?? 60_000) });
  await work(store);
  await store.close();
} catch (error) {
  if (!(error instanceof agentrt.AgentrtError)) throw error;
  console.error(`${error.code}: ${error.message}`);
  process.exit(1);
}
