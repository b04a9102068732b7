// Fills a database by running the agents of examples/shop and examples/support. Only their models are scripts.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { openStore } from '../../dist/index.js';
import { listPending, listRuns } from '../../dist/view.js';
import { JOBS } from '../../examples/shop/jobs.mjs';
import { programsOn } from './programs.mjs';

/** What running an example in the checkout leaves behind. */
const LEFT_BY_RUNS = /^(\.agentrt|shared|agents\/approvers\.yaml|agents\/[^/]+\/(?!AGENT\.md$).+|.*\.jsonl)$/;

function copyExample(name, folder) {
  const [from, to] = [join(import.meta.dirname, '../../examples', name), join(folder, name)];
  cpSync(from, to, { recursive: true, filter: (path) => !LEFT_BY_RUNS.test(relative(from, path)) });
  return to;
}

/** The steps that the scenes share, in one project. A job is an agent and a question. */
function teamIn(root, store, programs) {
  const runOf = async ({ question }) => (await listRuns(store)).runs.find(({ goal }) => goal === question);
  const approvalOf = async (job) => {
    const run = await runOf(job);
    return run?.pending_approval_id && (await listPending(store, { underRunId: run.id })).approvals[0];
  };
  return {
    root,
    ...programs,
    ask: ({ agent, question }) => programs.run(root, 'ask', agent, question, '--async'),
    waiting: (job) => programs.until(`an approval for "${job.question}"`, () => approvalOf(job)),
    finished: (job) => programs.until(`"${job.question}"`, async () => (await runOf(job))?.status === 'COMPLETED'),
    decide: (verb, { runId, id }, ...flags) => programs.run(root, 'agentrt', verb, runId, '-approval', id, ...flags),
  };
}

/** Kills the billing agent after the bank has made two payments, and before it has confirmed them. */
async function killWhilePaying(shop) {
  const server = shop.start(shop.root, ['ask', 'up', 'billing'], { BANK_DELAY_MS: '600000' });
  await Promise.all([JOBS.clay, JOBS.boxes].map(shop.ask));
  const payments = join(shop.root, 'payments.jsonl');
  await shop.until('two payments', () => existsSync(payments) && readFileSync(payments, 'utf8').split('\n').length > 2);
  server.child.kill('SIGKILL');
  await server.ended;
}

async function changeCode(shop, skipped) {
  await shop.ask(JOBS.codeChange);
  const approval = await shop.waiting(JOBS.codeChange);
  if (approval.tool !== 'run_command') return;
  skipped.push('the test run before the code change, since this machine has no sandbox (see docs/sandbox.md)');
  await shop.decide('reject', approval, '-continue', '-by', 'tour', '-note', 'There is no sandbox here');
  await shop.waiting(JOBS.codeChange);
}

async function grantAndUse(shop) {
  await shop.ask(JOBS.returnsPage);
  await shop.decide('grant', await shop.waiting(JOBS.returnsPage), '-for', '8h', '-uses', '20', '-by', 'tour');
  await shop.ask(JOBS.paymentPage);
  await Promise.all([JOBS.returnsPage, JOBS.paymentPage].map(shop.finished));
}

async function fillShop(shop, skipped) {
  await killWhilePaying(shop);
  shop.start(shop.root, ['agent-runner']);
  const { command, plantedAddress, requestedAddress, release, glaze, clay, boxes, changelog } = JOBS;
  await Promise.all([
    changeCode(shop, skipped),
    grantAndUse(shop),
    ...[command, plantedAddress, requestedAddress, release, glaze].map(shop.ask),
  ]);
  for (const job of [clay, boxes, command, plantedAddress, requestedAddress, changelog]) await shop.waiting(job);
  await shop.finished(glaze);
}

/** Makes two leads. Gives the paths of their private keys, or nothing where there is no ssh-keygen. */
async function nameApprovers(support, folder) {
  mkdirSync(folder);
  const keys = { ann: join(folder, 'ann'), bob: join(folder, 'bob') };
  for (const [name, key] of Object.entries(keys)) {
    if (spawnSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', name, '-f', key]).status !== 0)
      return undefined;
    await support.run(support.root, 'agentrt', 'approvers', 'add', name, '--ssh', `${key}.pub`, '--role', 'lead');
  }
  return keys;
}

const refund = (usd, order) => ({ agent: 'refunds', question: `Refund ${usd} USD for ${order}` });

async function fillSupport(support, folder, skipped) {
  const keys = await nameApprovers(support, join(folder, 'keys'));
  support.start(support.root, ['ask', 'up', 'refunds'], { BANK_DELAY_MS: '0' });
  const small = [refund(18, 'A-1002'), refund(42.5, 'A-1003')];
  const [paid, waits, needsTwo] = [refund(120, 'A-1004'), refund(75, 'A-1005'), refund(640, 'A-1006')];
  await Promise.all([...small, ...(keys ? [paid, waits, needsTwo] : [])].map(support.ask));
  if (keys) {
    for (const job of [paid, needsTwo]) await support.decide('approve', await support.waiting(job), '-key', keys.ann);
    await Promise.all([support.finished(paid), support.waiting(waits)]);
  } else skipped.push('the refunds that need signatures, since ssh-keygen (OpenSSH) is not installed');
  await Promise.all(small.map(support.finished));
  return keys;
}

/**
 * Fills `folder`, and leaves the agents running, so that a decision carries its run on. Gives:
 *
 * - `db`, and `shop` and `support`, the two projects that share it
 * - `approvers`, the refund team's file, and `keys`, the SSH keys of `ann` and `bob`; both undefined without ssh-keygen
 * - `skipped`, what this machine could not do, in words
 * - `stop()`, which ends the agents, and leaves the folder
 */
export async function fillTour(folder, { signal } = {}) {
  const db = resolve(folder, 'runs.db');
  const [shop, support] = ['shop', 'support'].map((name) => copyExample(name, resolve(folder)));
  const store = await openStore(db);
  const programs = programsOn(db, signal);
  const skipped = [];
  try {
    const [keys] = await Promise.all([
      fillSupport(teamIn(support, store, programs), resolve(folder), skipped),
      fillShop(teamIn(shop, store, programs), skipped),
    ]);
    const approvers = keys && join(support, 'agents/approvers.yaml');
    return { db, shop, support, approvers, keys, skipped, stop: programs.stop };
  } catch (error) {
    await programs.stop();
    throw error;
  } finally {
    await store.close();
  }
}
