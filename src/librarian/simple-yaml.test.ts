import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isMap, isSeq, LineCounter, parseDocument } from 'yaml';
import { readSimpleYaml } from './simple-yaml.ts';

/** What the YAML parser makes of a text, in the quick reader's terms. */
function parsed(text: string) {
  const lineCounter = new LineCounter();
  const { contents, errors } = parseDocument(text, { lineCounter });
  const valueOf = (node, place = node) => {
    const { line } = lineCounter.linePos(place.range[0]);
    if (isSeq(node)) return { line, items: node.items.map((item) => valueOf(item)) };
    if (isMap(node)) return { line, entries: node.items.map(({ key, value }) => [key.value, valueOf(value, key)]) };
    return { line, scalar: node.value, typed: (typeof node.value !== 'string' && node.source) || undefined };
  };
  return errors[0]?.message ?? valueOf(contents);
}

const odd = fc.constantFrom(
  ...`:,#"'\\[]{}&*!|>%@\`~-?<. \t\r\n\u00a0\u2028\u0085\ufeff\x00é`,
  ': ',
  ' #',
  '\n ',
  '---',
  '- ',
);
const word = fc.constantFrom(
  'a',
  'Read',
  '1.10',
  '0x1F',
  '1e3',
  '7',
  'true',
  'Null',
  'tRue',
  'x y',
  './d/**',
  '.inf',
  '<<',
);
const text = fc
  .array(fc.oneof({ weight: 12, arbitrary: word }, odd), { minLength: 1, maxLength: 2 })
  .map((parts) => parts.join(''));
const scalar = fc.tuple(fc.constantFrom('', '', '"', "'"), text).map(([quote, inside]) => quote + inside + quote);
const key = fc.constantFrom(
  'name',
  'description',
  'allowed-tools',
  'constructor',
  'b',
  'c',
  'd',
  'e',
  'f',
  'g',
  'True',
);
const some = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 2 });
const lineEnd = fc.constantFrom('\n', '\n', '\n', '\n', '\n\n', ' \n', ' # a: b\n', '\n# c\n', '\n\n    # c\n');
const indented = (block: string, by: number) => block.replace(/\n(?=.)/g, `\n${' '.repeat(by)}`);
const under = (head: string, block) =>
  fc.tuple(block, fc.constantFrom(0, 1, 2, 2, 4)).map(([lines, by]) => indented(`${head}\n${lines}`, by));
const bracketed = ([open, close]: string, item) =>
  fc
    .tuple(some(item), fc.constantFrom('', ' ', '\n  '), fc.constantFrom('', ','))
    .map(([items, gap, last]) => `${open}${gap}${items.join(`,${gap}`)}${last}${gap}${close}`);
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));
const lines = (line) => some(line, 1).map((all) => all.join(''));

const { map } = fc.letrec((tie) => ({
  inline: fc.oneof(
    { maxDepth: 2, depthIdentifier: 'inline' },
    { weight: 4, arbitrary: scalar },
    bracketed('[]', tie('inline')),
    bracketed('{}', joined(key, ': ', tie('inline'))),
  ),
  value: fc.oneof(
    { maxDepth: 2 },
    { weight: 4, arbitrary: joined(' ', tie('inline'), lineEnd) },
    lineEnd,
    under('', joined(tie('inline'), lineEnd)),
    under(' >', lines(joined(text, lineEnd))),
    under(' >-', lines(joined(text, lineEnd))),
    under(
      '',
      lines(
        joined(
          '- ',
          fc.oneof(
            joined(tie('inline'), lineEnd),
            tie('map').map((inner) => indented(inner, 2)),
          ),
        ),
      ),
    ),
    under('', tie('map')),
  ),
  map: lines(joined(key, ':', tie('value'))),
}));
const slip = fc.option(fc.tuple(fc.nat(), fc.nat(1), fc.oneof(odd, fc.constant(''))), { freq: 2 });

test('whatever the quick reader accepts, it reads as the YAML parser does, lines included', () => {
  let accepted = 0;
  fc.assert(
    fc.property(map, slip, (clean: string, typo) => {
      const source = typo ? [...clean].toSpliced(typo[0] % clean.length, typo[1], typo[2]).join('') : clean;
      const quick = readSimpleYaml(source);
      if (quick === undefined) return;
      accepted++;
      expect(quick, JSON.stringify(source)).toEqual(parsed(source));
    }),
    { numRuns: 8000 },
  );
  expect(accepted).toBeGreaterThan(2000);
});

test('it accepts what a declaration usually holds', () => {
  const source = `
model: "cmd:node a.mjs"
permissions:
  read: ["**"]   # all
  write:
  - docs/**
auto:
  - { tool: write_file, when: { path: 'docs/*' } }
  - tool: run_command
    when: { argv: npm test }
limits: { maxSteps: 30 }`;
  expect(readSimpleYaml(source)).toEqual(parsed(source));
});

test('deep nesting is left to the parser', () => {
  expect(readSimpleYaml(`a: ${'['.repeat(50_000)}${']'.repeat(50_000)}`)).toBeUndefined();
});
