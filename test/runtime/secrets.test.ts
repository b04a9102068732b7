// What is masked for people is still compared whole, and what fits no schema is kept off the chain.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { showRun } from '../../src/api/view.ts';
import { call, world } from '../support/world.ts';

const SECRET = '4000000000000002';
const card = { type: 'object', properties: { number: { type: 'string' } }, additionalProperties: false };
const input = { type: 'object', properties: { card }, required: ['card'], additionalProperties: false };

test.each(['capability', 'presentation'])('G2: a change under a mask in the %s voids the approval', async (part) => {
  const w = await world('sqlite');
  let number = 'ACCT-A';
  const policy = () => ({ outcome: 'require_approval', [part]: { payee: { number } } });
  const gate = w.gate({ tools: [w.tool({ input, sensitive: ['card.number'] })], policy });
  const request = { key: 'k', tool: 'pay', args: { card: { number: SECRET } } };
  const { runId, approval } = await gate.call(request);
  expect(approval[part]).toEqual({ payee: { number: '[sensitive]' } });
  await w.approve(runId);
  number = 'ACCT-B';
  expect((await gate.call(request)).status).toBe('pending');
  await w.approve(runId);
  expect([(await gate.call(request)).status, w.effects.length]).toEqual(['done', 1]);
});

test('a secret in a refused call is in no event, wherever the model put it, and the agent still sees its call', async () => {
  const w = await world('sqlite');
  const tools = [w.tool({ input, sensitive: ['card.number'] })];
  const { misplaced } = fc.letrec((tie) => {
    const name = fc.constantFrom('card', 'Card', 'number', 'cardNumber', SECRET);
    const inner = fc.oneof({ maxDepth: 3 }, fc.constantFrom(SECRET, Number(SECRET)), tie('wrapped'));
    const misplaced = fc.tuple(name, inner).map(([key, value]) => ({ [key]: value }));
    return { misplaced, wrapped: fc.oneof(misplaced, misplaced.map(JSON.stringify), fc.tuple(inner)) };
  });
  await fc.assert(
    fc.asyncProperty(misplaced, fc.constantFrom('pay', 'pya'), async (args, tool) => {
      fc.pre(tool !== 'pay' || JSON.stringify(args) !== JSON.stringify({ card: { number: SECRET } }));
      let seen;
      const again = ({ steps }) => ((seen = steps[0].args), call(tool, args));
      const script = [{ ...call(tool, args), reason: `pay with ${SECRET}` }, again];
      const { id, reason } = await w.driver({ tools, script }).start('pay', { maxFailures: 2 });
      fc.pre(reason === 'repeated_failures');
      expect(JSON.stringify([await w.events(id), (await showRun(w.store, id)).run])).not.toContain(SECRET);
      expect(seen).toEqual(args);
    }),
    { numRuns: 60 },
  );
});

test('an object that is sent as text is masked whole, also where the schema lets it through', async () => {
  const w = await world('sqlite');
  const policy = ({ args }) => ({ outcome: 'deny', reason: `${JSON.parse(args.card).number} is blocked` });
  const gate = w.gate({ tools: [w.tool({ sensitive: ['card.number'] })], policy });
  const { runId } = await gate.call({ key: 'k', tool: 'pay', args: { card: `{"number":"${SECRET}"}` } });
  expect(JSON.stringify(await w.events(runId))).not.toContain(SECRET);
});

test("a gate's goal says what its call is, and quotes nothing that is sensitive or erasable", async () => {
  const w = await world('sqlite');
  const loose = { type: 'object', properties: { usd: { type: 'number' } } };
  const gate = w.gate({ tools: [w.tool({ input: loose, sensitive: ['card'] })] });
  const goalOf = async (key: string, tool: string, args: object) =>
    (await showRun(w.store, (await gate.call({ key, tool, args })).runId)).run.goal;
  expect(await goalOf('a', 'pay', { order: 'A-2', usd: 800 })).toBe('pay order=A-2 usd=800 (a)');
  expect(await goalOf('b', 'pay', { card: SECRET, memo: `x${SECRET}` })).toBe(
    "pay card='[sensitive]' memo='x[sensitive]' (b)",
  );
  expect(await goalOf('c', 'pay', { usd: SECRET })).toBe('pay (c)');
  expect(await goalOf('d', 'pya', { number: SECRET })).toBe('pya (d)');
  expect(await goalOf('e', 'pay', { letter: 'private '.repeat(200) })).toBe(
    "pay letter='[1602 bytes, stored separately]' (e)",
  );
});
