// A support team: real SSH keys, an approvers file, and a refund tool under its rules.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import * as agentrt from '../../src/api/index.ts';
import { pendingApproval } from '../../src/api/view.ts';
import { command } from '../support/process.ts';
import { findProgram } from '../support/programs.mjs';
import { scratch } from '../support/scratch.ts';
import { world } from '../support/world.ts';

const sshKeygen = findProgram('ssh-keygen');
export const hasSsh = sshKeygen !== undefined;

/** For a command under test that has to find `ssh-keygen`. */
export const sshEnv = { PATH: [dirname(process.execPath), dirname(sshKeygen ?? '')].join(':') };

/** Makes a key pair, and gives the path of its private half. */
export function newKey(folder: string, name: string, options = ['-t', 'ed25519', '-N', '']) {
  execFileSync('ssh-keygen', ['-q', ...options, '-C', name, '-f', join(folder, name)]);
  return join(folder, name);
}

export const publicLine = (key: string) => readFileSync(`${key}.pub`, 'utf8').trim();

export const sshSign = (key: string, text: string, namespace = 'agentrt-decision') =>
  execFileSync('ssh-keygen', ['-q', '-Y', 'sign', '-n', namespace, '-f', key], { input: text, encoding: 'utf8' });

export const RULES = {
  deny: [{ tool: 'refund', when: { usd: { min: 5001 } } }],
  review: [
    { tool: 'refund', when: { usd: { min: 50 } }, quorum: { role: 'lead' } },
    { tool: 'refund', when: { usd: { min: 501 } }, quorum: { count: 2, role: 'lead' } },
  ],
  auto: [{ tool: 'refund', when: { usd: { max: 9 } } }],
};

/** Ann and Bob are leads, Cy is not, and Eve is no approver. Ann has a second key. Without `named` there is no file. */
export async function office(kind: string, { named = true, ...shared } = {}) {
  const w = await world(kind);
  const folder = scratch();
  const names = named ? ['ann', 'ann2', 'bob', 'cy', 'eve'] : [];
  const keys = Object.fromEntries(names.map((name) => [name, newKey(folder, name)]));
  const file = join(folder, 'approvers.yaml');
  const person = (roles: string[], ...held: string[]) => ({ roles, ssh: held.map((name) => publicLine(keys[name])) });
  const people = named && { ann: person(['lead'], 'ann', 'ann2'), bob: person(['lead'], 'bob'), cy: person([], 'cy') };
  const listOnly = (approvers: object) => writeFileSync(file, stringify({ version: 1, approvers }));
  if (named) listOnly(people);

  const input = {
    type: 'object',
    properties: { usd: { type: 'number' } },
    required: ['usd'],
    additionalProperties: true,
  };
  const refund = (more = {}) => w.tool({ name: 'refund', input, ...more });
  const policy = agentrt.rulesPolicy(named ? RULES : { deny: RULES.deny, auto: RULES.auto });
  const options = (more = {}) => ({
    tools: [refund()],
    policy,
    approvers: named ? file : undefined,
    ...shared,
    ...more,
  });
  const gate = (more = {}) => w.gate(options(more));
  let count = 0;

  const as = async (by: string, runId: string, more = {}) => w.shown(runId, { by, key: keys[by], ...more });
  return {
    ...w,
    ...{ folder, file, keys, people, listOnly, refund, gate, as },
    driver: (more = {}) => w.driver(options(more)),
    paid: () => w.effects.map(({ usd }) => usd),
    /** Sends a new call. `again` sends the same one. */
    async send(args: number | object, more = {}) {
      const call = { key: `k${++count}`, tool: 'refund', args: typeof args === 'number' ? { usd: args } : args };
      return { ...(await gate(more).call(call)), call, again: (other = more) => gate(other).call(call) };
    },
    approve: async (by: string, runId: string, more = {}) => agentrt.approveShown(w.store, await as(by, runId, more)),
    async grant(by: string, runId: string, terms = {}) {
      const { id: approvalId } = await pendingApproval(w.store, runId);
      const grant = await agentrt.proposeGrant(w.store, { runId, approvalId, for: '1h', ...terms });
      return agentrt.approveShown(w.store, await as(by, runId, { grant }));
    },
    agentrt: (...args: string[]) => command('agentrt', ['-db', w.location, ...args], { env: sshEnv, cwd: folder }),
  };
}

export const SLACK_IDS = { ann: 'U0ANN', bob: 'U0BOB' };

/** An office whose file also has Ann's and Bob's Slack ids, and the key that signs for them there. */
export async function slackOffice(kind: string, options = {}) {
  const o = await office(kind, options);
  const slackKey = newKey(o.folder, 'slack');
  for (const [name, id] of Object.entries(SLACK_IDS)) o.people[name].slack = id;
  writeFileSync(o.file, stringify({ version: 1, approvers: o.people, slack: { ssh: [publicLine(slackKey)] } }));
  return { ...o, slackKey };
}
