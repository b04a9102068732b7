// Judges one schedule from the facts that the world noted and from raw SQL. It shares no code with the runtime: it
// replays the log beside the facts, and hands each event and fact to the rules.
import { createHash } from 'node:crypto';
import { approvalRules } from './approvals.mjs';
import { authorityRules } from './authority.mjs';
import { doubtRules } from './doubt.mjs';
import { effectRules } from './effects.mjs';
import { leaseRules } from './leases.mjs';
import { limitRules } from './limits.mjs';
import { recordRules } from './record.mjs';
import { seenRules } from './seen.mjs';
import { sharedRules } from './shared.mjs';

const RULES = [
  leaseRules,
  approvalRules,
  authorityRules,
  effectRules,
  doubtRules,
  sharedRules,
  limitRules,
  recordRules,
  seenRules,
];
const sha256 = (text) => createHash('sha256').update(text).digest('hex');

class Violation extends Error {}

function must(holds, guarantee, problem) {
  if (!holds) throw Object.assign(new Violation(problem), { guarantee });
}

async function readLog(query) {
  const rows = await query('SELECT seq, run_id, step_id, at, type, payload_json, hash FROM events ORDER BY seq');
  let previous = '';
  return rows.map((row, position) => {
    const [seq, runId, stepId, at, type, payload, hash] = row;
    const fields = [previous, ...row.slice(0, 6)].map((field) => `${Buffer.byteLength(String(field))}:${field},`);
    must(seq === position + 1 && hash === sha256(fields.join('')), 'G6', `the chain is broken at seq ${seq}`);
    must(!payload.includes('hunter2'), 'G6', 'a sensitive field is in the log, where it cannot be erased');
    previous = hash;
    return { seq, runId, stepId, at: Date.parse(at), type, data: JSON.parse(payload), hash };
  });
}

/** Gives the log, the states that were reached, and the first violation if there is one. */
export async function check(facts, query) {
  const reached = [];
  let log = [];
  let place = 'the log';
  try {
    log = await readLog(query);
    const stored = await query('SELECT digest, salt, content FROM bodies');
    const bodies = new Map(stored.map(([, salt, content]) => [sha256(salt + content), JSON.parse(content)]));
    const runs = new Map();
    const steps = new Map();
    const jobs = new Map();
    const requests = new Map();
    const faultedAt = new Map();
    let head = 0;
    const scene = {
      must,
      query,
      log,
      bodies,
      runs,
      requests,
      /** The request behind a decision's event. */
      requestOf: ({ note, by }) => requests.get(note ?? by),
      reach: (state) => reached.push(state),
      head: () => head,
      /** Whether a fault befell this process at or after a position in the facts. */
      faultedSince: (process, position) => faultedAt.get(process) >= position,
    };
    const rules = RULES.map((make) => make(scene));
    const tell = (name, ...subjects) => rules.forEach((rule) => rule[name]?.(...subjects));

    const replay = (event) => {
      const { type, runId, stepId, data } = event;
      place = `seq ${event.seq} (${type})`;
      if (runId === '') return tell(type, event);
      if (type === 'run.started') {
        must(!runs.has(runId), 'G5', 'a run began twice');
        const run = {
          id: runId,
          kind: data.kind,
          owner: data.owner,
          key: data.key,
          limits: jobs.get(data.key),
          steps: [],
        };
        runs.set(
          runId,
          Object.assign(run, { parent: runs.get(data.parent_run_id), root: runs.get(data.parent_run_id)?.root ?? run }),
        );
      }
      const run = runs.get(runId);
      must(run, 'G5', 'an event belongs to no run');
      if (type === 'step.decided') {
        steps.set(stepId, { id: stepId, tool: data.tool, args: data.args, attempts: [] });
        run.steps.push(steps.get(stepId));
      }
      const step = steps.get(stepId);
      if (type === 'step.amended') step.amendedArgs = data.args;
      // Rules see a step or a run as it was just before the event that ends it.
      tell('event', event, run, step);
      tell(type, event, run, step);
      if (data.observation && !data.superseded) step.end = { ...data, value: bodies.get(data.output) };
      if (data.superseded && data.status === 'done') step.succeededLate = true;
      if (type === 'run.finished') run.end = data;
    };

    for (const [position, fact] of facts.entries()) {
      fact.position = position;
      if (fact.type === 'job' || fact.type === 'key') jobs.set(fact.key, fact.limits);
      if (fact.type === 'request') requests.set(fact.by, fact);
      if (fact.type === 'fault') faultedAt.set(fact.process, position);
      if (fact.type === 'commit') {
        const upTo = fact.runs[0]?.at(-1) ?? 0;
        while (head < upTo) replay(Object.assign(log[head++], { commit: fact, process: fact.process }));
      }
      place = `fact ${position} (${fact.type})`;
      tell(fact.type, fact, runs.get(fact.runId));
    }
    place = 'the end';
    for (const rule of rules) await rule.end?.();
    return { log, reached };
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
    return { log, reached, violation: { guarantee: error.guarantee, problem: error.message, place } };
  }
}
