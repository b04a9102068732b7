// A slip that would lift a restriction is refused. Any other unknown member is ignored.
import { expect, test } from 'vitest';
import { prune, verifyChain } from '../../src/api/audit.ts';
import { approveShown, openExisting, rejectShown } from '../../src/api/index.ts';
import { scriptedModel } from '../../src/api/testing.ts';
import { world } from '../support/world.ts';

const pay = { key: 'k', tool: 'pay', args: { amount: 5 } };
const withAmount = (amount) => ({ type: 'object', properties: { amount } });

test.each([
  [withAmount({ maximun: 5 }), 'properties.amount.maximun', 'maximum'],
  [withAmount({ max: 5 }), 'properties.amount.max', 'maximum'],
  [withAmount({ anyOf: [{ max_length: 5 }] }), 'properties.amount.anyOf.0.max_length', 'maxLength'],
  [{ $defs: { a: { items: { emun: [1] } } } }, '$defs.a.items.emun', 'enum'],
  [{ requird: ['amount'] }, 'requird', 'required'],
  [{ additionalproperties: false }, 'additionalproperties', 'additionalProperties'],
])('the schema %j is refused', async (input, place, meant) => {
  const w = await world('sqlite');
  expect(() => w.tool({ input })).toThrow(
    `${place} is not a keyword, so it would restrict nothing; did you mean ${meant}?`,
  );
});

test('annotations, and properties or values that are named like slips, are let be', async () => {
  const w = await world('sqlite');
  const notes = { title: '', example: 1, nullable: true, deprecated: true, enumNames: [], unit: 'cm', 'x-max': 1 };
  const properties = { max: { type: 'object', ...notes, default: { requird: 1 } }, maximun: { const: { min: 1 } } };
  expect(w.tool({ input: { properties, propertyOrdering: [], label: '', name: '', strict: true } }).name).toBe('pay');
});

test.each([{ approvers: 2 }, { quorum: { count: 2 } }, { requires_approval: true }, { capabilty: { upTo: 1 } }])(
  'G1: a decision with %j runs nothing',
  async (member) => {
    const w = await world('sqlite');
    const outcome = await w.gate({ policy: () => ({ outcome: 'allow', ...member }) }).call(pay);
    expect(outcome).toMatchObject({ reason: 'policy_error', message: expect.stringContaining(Object.keys(member)[0]) });
    expect(w.effects).toEqual([]);
  },
);

test("a decision's other members are ignored", async () => {
  const w = await world('sqlite');
  const policy = () => ({ outcome: 'allow', rule: 7, score: 0.2, approved: true, needsApproval: false });
  expect((await w.gate({ policy }).call(pay)).status).toBe('done');
});

test('G2: a slip in a decision is refused, and the arguments that were shown amend nothing', async () => {
  const w = await world('sqlite');
  const { runId, approval } = await w.gate().call(pay);
  const shown = await w.shown(runId);
  await expect(approveShown(w.store, { ...shown, arg: { amount: 1 } })).rejects.toThrow('did you mean args?');
  await expect(rejectShown(w.store, { ...shown, contine: true })).rejects.toThrow('did you mean continue?');
  const decided = await approveShown(w.store, { ...shown, args: approval.args, channel: 'chat', key: 'my own' });
  expect(decided).toMatchObject({ id: approval.id, status: 'approved', originalArgs: null });
});

test("an operator's options and a model's price", async () => {
  const w = await world('sqlite');
  await expect(prune(w.store, { before: new Date(), by: 'me', dry_run: true })).rejects.toThrow('dryRun?');
  await expect(verifyChain(w.store, { haed: { seq: 1, hash: '' } })).rejects.toThrow('head?');
  await expect(openExisting(w.location, { readonly: true })).rejects.toThrow('readOnly?');
  expect(() => w.driver({ model: scriptedModel([], { price: { input: 3 } }) })).toThrow('both input and output');
});

test('G6: a check can go on from just after a kept head', async () => {
  const w = await world('sqlite');
  await w.gate().call(pay);
  const { head } = await verifyChain(w.store);
  const from = head.seq + 1;
  expect(await verifyChain(w.store, { from, head })).toMatchObject({ intact: true, checked: 0 });
  await w.gate().call({ ...pay, key: 'another' });
  expect(await verifyChain(w.store, { from, head })).toMatchObject({ intact: true, checked: head.seq });
  expect((await verifyChain(w.store, { from, head: { ...head, hash: 'f' } })).failure).toContain('rewritten');
  expect((await verifyChain(w.store, { from: from + 1, head })).failure).toContain('before the check');
});
