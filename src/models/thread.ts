// The earlier questions of a thread as one text for the opening of a prompt.
import { cutMiddle, type Step } from '../core/index.ts';
import { fairShare, outcomeOf } from './turn-messages.ts';

export interface EarlierQuestion {
  readonly question: string;
  readonly steps: readonly Step[];
  /** Why it got no answer. */
  readonly failure?: string | undefined;
}

function partsOf({ question, steps, failure }: EarlierQuestion): string[] {
  const calls = steps.filter(({ tool }) => tool !== '');
  return [
    `You were asked: ${question}`,
    ...calls.flatMap((step) => [`You used ${step.tool}: ${JSON.stringify(step.args)}`, `It gave: ${outcomeOf(step)}`]),
    failure === undefined
      ? `You answered: ${JSON.stringify(steps.at(-1)?.result ?? '(no longer kept)')}`
      : `That ended without an answer: ${failure}`,
  ];
}

/** Within about `maxBytes`. The longest parts are shortened first, and then the oldest are left out. */
export function threadText(earlier: readonly EarlierQuestion[], maxBytes: number): string {
  const parts = earlier.flatMap(partsOf);
  const share = fairShare(parts, maxBytes * 0.9);
  const kept: string[] = [];
  let room = maxBytes;
  for (const part of parts.toReversed()) {
    const shown = cutMiddle(part.toWellFormed(), share);
    if ((room -= Buffer.byteLength(shown) + 2) < 0) break;
    kept.push(shown);
  }
  if (kept.length < parts.length) kept.push('(What came before is left out to save room.)');
  return kept.reverse().join('\n\n');
}
