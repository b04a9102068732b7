import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withDelta } from './deltas.ts';

const pieces = fc.array(fc.string({ unit: 'grapheme' }), { minLength: 1, maxLength: 4 });

test('however text and calls are split and mixed, the pieces join into the same message', () => {
  fc.assert(
    fc.property(
      pieces,
      pieces,
      fc.array(pieces, { minLength: 1, maxLength: 3 }),
      fc.infiniteStream(fc.nat()),
      (text, thought, calls, picks) => {
        const whole = (index: number, args: string) => ({
          index,
          id: `c${index}`,
          function: { name: 'f', arguments: args },
        });
        const queues = [
          text.map((content) => ({ content, tool_calls: null })),
          thought.map((reasoning_content) => ({ role: 'assistant', content: null, reasoning_content })),
          ...calls.map((args, index) =>
            args.map((piece) => ({ tool_calls: [{ index, id: null, function: { arguments: piece } }] })),
          ),
        ];
        let message = withDelta({}, { tool_calls: calls.map((_, index) => whole(index, '')) });
        for (let left = queues; left.length > 0; left = queues.filter(({ length }) => length > 0))
          message = withDelta(message, left[picks.next().value % left.length].shift());
        expect(message).toEqual({
          role: 'assistant',
          content: text.join(''),
          reasoning_content: thought.join(''),
          tool_calls: calls.map((args, index) => whole(index, args.join(''))),
        });
      },
    ),
  );
});

test('arguments that come as an object are kept as they are', () => {
  fc.assert(
    fc.property(fc.dictionary(fc.constantFrom('text', 'content', 'list', '__proto__'), fc.jsonValue()), (args) => {
      const { tool_calls } = withDelta({}, { tool_calls: [{ function: { name: 'f', arguments: args } }] });
      expect(tool_calls[0].function.arguments).toEqual(args);
    }),
  );
});
