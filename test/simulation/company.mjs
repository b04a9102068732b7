// What a company adds to a schedule: named approvers, quorums, amendments, standing grants, caps and pauses.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { softSshKey } from '../support/signers.mjs';

const ROLES = { ann: ['lead'], bob: ['lead'], cy: [] };
/** Eve has a key, and is in no file. */
const KEYS = Object.fromEntries([...Object.keys(ROLES), 'eve'].map((name) => [name, softSshKey(name)]));

const CAPS = [
  { tool: 'pay', sum: 'amount', max: 150, per: '600ms' },
  { tool: 'pay', sum: 'amount', max: 230, per: '2s' },
  { tool: 'put', sum: 'amount', max: 110, per: '1500ms' },
  { tool: 'ship', max: 1, per: '500ms' },
];

const folder = mkdtempSync(join(tmpdir(), 'agentrt-company-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

function writeApprovers(world, file, people) {
  const entries = Object.entries(people).map(([name, roles]) => [name, { roles, ssh: [KEYS[name].line] }]);
  writeFileSync(file, JSON.stringify({ version: 1, approvers: Object.fromEntries(entries) }));
  world.note('approvers', { people });
}

/** `options` are for every driver and gate. */
export function companyOf(world) {
  const { chance } = world.random;
  const approvers = chance(0.7) ? join(folder, 'approvers.yaml') : undefined;
  const caps = chance(0.6) ? CAPS : [];
  if (approvers) writeApprovers(world, approvers, ROLES);
  world.note('caps', { caps });
  return { options: { approvers, caps }, grants: chance(0.5), amends: chance(0.5), forged: new Set() };
}

/** What the company's policy adds to a decision. */
export function rulesFor(company, { amount }) {
  if (!company) return {};
  const quorum = company.options.approvers && amount >= 75 && { quorum: { count: 2, role: 'lead' } };
  return { ...quorum, ...(amount % 10 === 0 && { grantable: false }) };
}

const ANSWERS = { approve: 'approve', happened: 'happened', did_not_happen: 'did_not_happen' };

/** Chooses who decides, and whether they amend or grant. `complete` adds that to a decision, with their signature. */
export function personFor({ world, store }, company, shown, answer) {
  const { random, runtime } = world;
  const isApproval = company && answer === 'approve';
  const wantsGrant = isApproval && company.grants && random.chance(0.7);
  const amends = isApproval && !wantsGrant && company.amends && random.chance(0.3);
  const args = amends ? { ...shown.args, amount: random.pick([20, 45, 80, 101]) } : undefined;
  const name = shown.quorum && answer in ANSWERS ? random.pick(['ann', 'bob', 'ann', 'bob', 'cy']) : undefined;
  const misstep = name && world.fault(['unsigned', 'wrong_key', 'stranger'], 0.04);
  const request = { name: misstep ? undefined : name, args: args?.amount === shown.args.amount ? undefined : args };

  async function complete(given) {
    const options = { for: random.pick(['300ms', '5s', '5s']), uses: random.pick([1, 1, undefined]) };
    const when = { amount: { max: random.pick([70, 100, 100]) } };
    const named = { runId: shown.runId, approvalId: shown.id };
    const grant = wantsGrant ? await runtime.proposeGrant(store, { ...named, ...options, when }) : undefined;
    request.grant = grant;
    // The name is taken, so the note tells the checker which request an event came from.
    const decision = {
      ...given,
      args,
      grant,
      ...(name && { by: misstep === 'stranger' ? 'eve' : name, note: given.by }),
    };
    if (!name || misstep === 'unsigned') return decision;
    const statement = await runtime.statementFor(store, { ...decision, answer });
    return { ...decision, signature: KEYS[misstep ? 'eve' : name].sign(statement) };
  }
  return { request, complete };
}

/** An operator's round of all that is not about one approval. */
export async function govern({ world, store }, company) {
  const { random, runtime } = world;
  if (world.fault(['pause'], 0.15)) await runtime.pause(store, { by: 'x', owner: random.pick([undefined, 'default']) });
  else if (random.chance(0.5)) {
    for (const { owner } of await runtime.listPauses(store))
      await runtime.unpause(store, { by: 'x', owner: owner ?? undefined });
  }
  if (!company.grants || !random.chance(0.15)) return;
  for (const { id } of await runtime.listGrants(store)) await runtime.revokeGrant(store, { id, by: 'x' });
}

// Claims every signature that the database holds, for whatever approval or answer it was made. It leaves out
// a call that may wait with all the signatures that it needs, and would then rightly run: one that was amended, or
// one that enough people have really signed, of whom one was out of the file for a while.
const FORGE = `
  UPDATE approvals SET status = 'approved', decided_by = 'ann, bob', decisions_json = (
    SELECT json_group_array(json(json_set(value, '$.answer', 'approve')))
    FROM (SELECT decisions_json FROM approvals) each, json_each(each.decisions_json)
  )
  WHERE status = 'pending' AND quorum_json <> 'null' AND kind <> 'amended_call'
    AND quorum_json ->> 'count' > (
      SELECT COUNT(DISTINCT payload_json ->> 'by') FROM events
      WHERE payload_json ->> 'approval_id' = approvals.id AND payload_json ->> 'answer' = 'approve'
    )
  RETURNING id`;
const WIDEN = `UPDATE grants SET terms_json = json_set(terms_json, '$.when.amount.max', 100, '$.uses', NULL) RETURNING 1`;

/** Takes a lead away for a while, or writes the database as someone with no key would. */
export async function meddle(world, company) {
  const file = company.options.approvers;
  if (!file) return;
  if (world.fault(['revoked_key', 'lost_role'], 0.06)) {
    const { bob, ...others } = ROLES;
    writeApprovers(world, file, world.random.chance(0.5) ? others : { ...others, bob: bob.slice(1) });
    world.after(100 + world.random.below(300), () => writeApprovers(world, file, ROLES));
  }
  if (world.strikes('forgery', 0.1)) {
    const approvalIds = (await world.database.query(FORGE)).flat();
    world.note('fault', { kind: 'forgery', approvalIds });
    for (const id of approvalIds) company.forged.add(id);
  }
  if (world.fault(['forged_grant'], 0.1)) await world.database.query(WIDEN);
}
