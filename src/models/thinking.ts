// Reasoning models think aloud before they reply, and try out answers and calls as they go.
import { markupIn } from './embedded-json.ts';

const NAMES = '(?:\\w+:)?(?:think|thinking|thought|thoughts|reasoning|reflection|scratchpad)';
const OPENS = [
  `<${NAMES}>`,
  '\\[THINK\\]',
  '◁think▷',
  '<\\|(?:begin_of_thought|START_THINKING)\\|>',
  '<\\|channel>thought',
  '<\\|channel\\|>analysis',
];
const CLOSES = [
  `</${NAMES}>`,
  '\\[/THINK\\]',
  '◁/think▷',
  '<\\|(?:end_of_thought|END_THINKING)\\|>',
  '<channel\\|>',
  '<\\|channel\\|>final<\\|message\\|>',
];
const TAGS = new RegExp(`(${OPENS.join('|')})|${CLOSES.join('|')}`, 'gi');

/** `text` without its thinking. `hadOnlyClosingTag` says that the model's template opens the thinking for it. */
export function splitThinking(text: string): { said: string; hadOnlyClosingTag: boolean } {
  let said = '';
  let hadOnlyClosingTag = false;
  /** Where the text after the last closing tag begins. */
  let from = 0;
  /** The opening tags since then. */
  let opened: number[] = [];
  for (const { index, 0: tag, 1: opening } of markupIn(text, TAGS)) {
    if (opening) {
      opened.push(index);
      continue;
    }
    hadOnlyClosingTag ||= opened.length === 0;
    said = opened.length === 0 ? '' : said + text.slice(from, opened[0]);
    from = index + tag.length;
    opened = [];
  }
  // A tag that is never closed begins thinking only at the start of a line. Elsewhere a sentence is about the tag.
  const unclosed = opened.find((at) => /(^|\n)\s*$/.test(text.slice(Math.max(from, at - 80), at)));
  return { said: (said + text.slice(from, unclosed)).trim(), hadOnlyClosingTag };
}
