import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answerTo, isMessageId, newQuestion, parseAnswer, parseQuestion } from './message.ts';

const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\ud800', 'x\udc00', 'question', 'answer', 'q1'));
const field = fc.oneof(text, fc.array(text), fc.jsonValue(), fc.constantFrom(1, 2));
const KEYS = 'version id from to type timestamp body parent_run_id chain answer rationale refs run_id error'.split(' ');
const message = fc
  .tuple(
    fc.constantFrom({}, { body: 'q' }, { version: 1, type: 'answer', answer: 'a' }),
    fc.dictionary(fc.constantFrom(...KEYS), field, { maxKeys: 3 }),
  )
  .map(([sound, noise]) => JSON.stringify({ ...sound, ...noise }));
/** Messages with wrong fields, messages cut short, and noise. */
const file = fc.oneof(
  { arbitrary: message, weight: 4 },
  fc.tuple(message, fc.nat(60)).map(([whole, length]) => whole.slice(0, length)),
  text,
);

/** The runs database refuses a lone surrogate. */
const isText = (value: unknown) => typeof value === 'string' && value.isWellFormed();

test('any file is a sound question for this agent and id, or is refused as invalid', () => {
  const seen = new Set<string>();
  fc.assert(
    fc.property(file, (content) => {
      let question;
      try {
        question = parseQuestion(content, 'a', 'q1');
      } catch (error) {
        seen.add('refused');
        expect(error).toMatchObject({ code: 'invalid_message', message: expect.toSatisfy(isText) });
        return;
      }
      seen.add('read');
      const { version: _, chain = [], ...rest } = question;
      expect(question).toMatchObject({ id: 'q1', to: 'a', type: 'question', body: expect.stringMatching(/\S/) });
      expect([...Object.values(rest), ...chain].filter((value) => !isText(value))).toEqual([]);
    }),
    { numRuns: 3000 },
  );
  expect(seen.size).toBe(2);
});

test('any file is a sound answer from this agent to this id', () => {
  fc.assert(
    fc.property(file, (content) => {
      const { version: _, answer, refs, ...rest } = parseAnswer(content, 'a', 'q1');
      expect(rest).toMatchObject({ id: 'q1', from: 'a', type: 'answer' });
      expect([answer ?? '', ...refs, ...Object.values(rest)].filter((value) => !isText(value))).toEqual([]);
    }),
    { numRuns: 3000 },
  );
});

test('our own messages are read back as they were written', () => {
  const words = fc.string({ unit: 'grapheme', minLength: 1 }).filter((value) => value.trim() !== '');
  fc.assert(
    fc.property(words, fc.option(words), fc.array(words), (body, said, refs) => {
      const question = newQuestion({ from: 'b', to: 'a', body, parent_run_id: 'run', chain: ['b'] });
      const answer = answerTo(question, { answer: said, rationale: body, refs, run_id: 'run' });
      expect(parseQuestion(JSON.stringify(question), 'a', question.id)).toEqual(question);
      expect(parseAnswer(JSON.stringify(answer), 'a', question.id)).toEqual(answer);
    }),
  );
});

test('an id is never a path or a hidden name', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a./\\\n\0-'), maxLength: 4 }), (id) => {
      expect(isMessageId(id) && /^\.|[/\\\n\0]/.test(id)).toBe(false);
    }),
    { numRuns: 1000 },
  );
});
