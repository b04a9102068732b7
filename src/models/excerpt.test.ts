import { expect, test } from 'vitest';
import { excerptOf } from './excerpt.ts';

const rows = Array.from(
  { length: 40 },
  (_, n) => `| glaze${'abcdefghij'[n % 10]} | ${n === 30 ? 'cobalt' : 'plain'} and matt |`,
);
const FILE = `# Kiln

Kiln fires pots.

## Rules

- Doors stay shut.
- Cooling takes a day,
  or two in summer.
- Wear gloves.

Start the burner with:

\`\`\`sh
# not a heading

kiln ignite
\`\`\`

| name | look |
|---|---|
${rows.join('\n')}`;

/** The passage is only one line, as if search had cut the file there. */
const quote = (line: number, question: string) =>
  excerptOf({ start: 1, end: 99, text: FILE }, { start: line, end: line, text: '' }, question);

test.each([
  [8, 'how long is cooling?', 8, '- Cooling takes a day,\n  or two in summer.'],
  [17, 'how to ignite', 12, 'Start the burner with:\n\n```sh\n# not a heading\n\nkiln ignite\n```'],
  [1, '', 1, '# Kiln\n\nKiln fires pots.'],
  [50, 'which has cobalt?', 52, '| name | look |\n|---|---|\n| glazea | cobalt and matt |'],
])('a passage at line %i, for %j, grows to whole blocks', (line, question, start, text) => {
  expect(quote(line, question)).toMatchObject({ start, text });
});
