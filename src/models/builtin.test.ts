import { expect, test } from 'vitest';
import { agentWith } from '../../test/support/toolbox.ts';
import { builtinAgent } from './builtin.ts';

const files = {
  'README.md':
    '# Pottery\n\nA shared studio. It is under the MIT licence.\n\n## Changes\n\nA recipe needs two reviews.\n',
  'docs/kiln.md': `# Kiln

## A ticket is spent once

The door takes it, and it is void from then on.

## Cooling

Cooling takes a day. After a time-out the door opens by itself.

## Records

Old firings are erased each spring. Tickets are sold upstairs. The glaze room is used on Mondays and swept twice.
`,
};

async function answerTo(goal: string) {
  const { tools, call } = agentWith('', files);
  const steps = [];
  for (;;) {
    const input = { run: { goal, id: 'run', context: null }, steps, tools: tools.map(({ definition }) => definition) };
    const decision = await builtinAgent.decide(input as never);
    if (decision.kind !== 'tool_call') return (decision as { result }).result;
    steps.push({ tool: decision.tool, status: 'done', result: await call(decision.tool, decision.args as object) });
  }
}

test.each([
  ['How many reviews?', 'two reviews'],
  ['how long is cooling', 'takes a day'],
  ['Can a ticket be spent twice?', 'spent once'],
  ['Is there a way to erase firings?', 'erased each spring'],
  ['What license does it have?', 'MIT licence'],
  ['Is there a timeout?', 'time-out'],
])('%s', async (question, passage) => {
  expect((await answerTo(question)).answer.split('\n\nFrom ')[0]).toContain(passage);
});

test.each([
  'How many moons?',
  'What time does the shop open?',
  'Can I use a bicycle twice?',
  'Is there a way to delete firings?',
  'why?',
  'What is it like?',
])('"%s" has no answer', async (question) => {
  expect((await answerTo(question)).answer).toBeNull();
});

test('it names the words that no file has', async () => {
  expect((await answerTo('Who sells bread and cheese?')).rationale).toContain('"bread" or "cheese"');
});
