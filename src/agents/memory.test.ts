import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../disk/index.ts';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch } from '../../test/support/scratch.ts';
import { locateProject } from '../project/index.ts';
import { answerTo, newQuestion } from '../transport/index.ts';
import { entriesOf, memoryOf, recall, remember, saveDistilled } from './memory.ts';
import { selectMemory } from './selection.ts';

const { signal } = new AbortController();

function setUp() {
  const memory = memoryOf(locateProject({ AGENTS_DIR: join(scratch({ 'agents/a/AGENT.md': '' }), 'agents') }), 'a');
  const add = (id: string, text = id) => {
    const question = newQuestion({ id, from: text, to: 'a', body: `q${text}` });
    return remember(memory, question, answerTo(question, { answer: text, rationale: '', refs: [text] }), {
      isRepeat: true,
      signal,
    });
  };
  return { memory, add, entries: () => entriesOf(readText(memory.log)) };
}

test('G9: each message makes one entry, whatever its text and however often it is delivered', async () => {
  const text = fc
    .array(fc.constantFrom('\n', '\r', '---', '<!-- m1 -->', '<!-- m2 -->', 'A: ', 'x'))
    .map((parts) => parts.join(''));
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.constantFrom('m1', 'm2', 'm11'), text)), async (deliveries) => {
      const { add, entries } = setUp();
      for (const [id, body] of deliveries) await add(id, body);
      expect(entries()).toHaveLength(new Set(deliveries.map(([id]) => id)).size);
    }),
    { numRuns: 25 },
  );
});

test('an entry that a crash cut short is written again, whole', async () => {
  const { memory, add, entries } = setUp();
  appendFileSync(memory.log, '---\n**2026-01-01T00:00:00Z** Q: qm1\nA: m');
  await add('m1');
  expect(entries()[1]).toMatch(/^---\n.*\nA: m1\n[^]*<!-- m1 -->\n$/);
});

test('an archived entry is neither written again nor, after a crash, archived twice', async () => {
  const { memory, add, entries } = setUp();
  for (const id of ['m1', 'm2', 'm3', 'm4']) await add(id);
  const all = entries();
  writeFileSync(memory.archive, all.slice(0, 2).join(''));
  expect(await saveDistilled(memory, { before: '', after: 'new\n', trimmed: all.slice(0, 3) }, signal)).toBe(true);
  await add('m1');
  expect([readText(memory.archive), entries()]).toEqual([all.slice(0, 3).join(''), all.slice(3)]);
  expect(recall(memory)).toEqual({ memory: 'new\n', exchanges: all[3].replace('<!-- m4 -->\n', '') });
});

test('a summary does not overwrite an edit made meanwhile', async () => {
  const { memory, add, entries } = setUp();
  await add('m1');
  writeFileSync(memory.distilled, 'edited');
  expect(await saveDistilled(memory, { before: '', after: 'new', trimmed: entries() }, signal)).toBe(false);
  expect([readText(memory.distilled), entries().length]).toEqual(['edited', 1]);
});

test('selection keeps what a person wrote, decisions and references, in under 100 lines', () => {
  const entry = (question: string, rest: string) => `---\n**2026-01-01T00:00:00Z** Q: ${question}\nA: ${rest}\n`;
  const chatter = Array.from({ length: 300 }, (_, n) => entry(`q${n}`, 'fine'));
  const entries = [
    entry('db?', 'Long story.\n  We decided on SQLite.'),
    entry('where?', 'here\nRefs: a.md:1'),
    ...chatter,
    chatter[299],
  ];
  const lines = selectMemory('# Mine\nKeep this.\n', entries).split('\n');
  expect(lines.slice(0, 4)).toEqual([
    '# Mine',
    'Keep this.',
    '- 2026-01-01 db? => We decided on SQLite.',
    '- 2026-01-01 where? => here (a.md:1)',
  ]);
  expect([lines.length, new Set(lines).size, lines.at(-1)]).toEqual([99, 99, '- 2026-01-01 q299 => fine']);
});
