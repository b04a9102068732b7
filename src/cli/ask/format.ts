import { sanitize, sanitizeLines } from '../../core/index.ts';
import type { Answer } from '../../transport/index.ts';

/** Text that could pass for a line of ours: a label, a list item, or the start of an approval. */
const LOOKS_LIKE_OURS = /^\W|^.{0,24}:|^(answer|rationale|refs|approv|agentrt)|\n/iu;

const indented = (text: string): string => sanitizeLines(text.trim()).replace(/\n(?!\n)/g, '\n  ');

/** Formats an answer so that no text of the agent's can pass for one of our headings or list items (G9). */
export function formatAnswer({ answer, rationale, refs }: Pick<Answer, 'answer' | 'rationale' | 'refs'>): string {
  const why = indented(rationale);
  return [
    `ANSWER: ${indented(answer ?? '(none)')}`,
    '',
    'RATIONALE:',
    ...(why === '' ? [] : [LOOKS_LIKE_OURS.test(why.normalize('NFKC')) ? `  ${why}` : why]),
    '',
    'REFS:',
    ...refs.map((ref) => `- ${sanitize(ref)}`),
  ].join('\n');
}
