// What a person may see of a reply that is still arriving.
import { parseLooseJson } from './embedded-json.ts';
import { splitThinking } from './thinking.ts';

/** Where JSON, a code fence or a tag may be beginning. What follows is held back. */
const FRAMING = /[{◁]|```|<(?![\s\d=])|\[(?:\s*(?:\{|$)|\/?[A-Z_]+(?:\]|$))|(?<=^|\n)`+$/;
const ANSWER = /^(?:```\w*\s*)?\{\s*"answer"\s*:\s*"/;

/** The text of a JSON string whose opening quote has been read, as far as it has come. */
function stringSoFar(rest: string): string {
  let end = 0;
  while (end < rest.length && rest[end] !== '"') {
    const length = rest[end] !== '\\' ? 1 : rest[end + 1] === 'u' ? 6 : 2;
    if (end + length > rest.length) break;
    end += length;
  }
  const text = parseLooseJson(`"${rest.slice(0, end)}"`);
  return typeof text === 'string' ? text : '';
}

/**
 * The words in the start of a reply: its prose, or the text of its answer, without thinking, calls or JSON. For a model
 * that `startsInThought`, with no opening tag, there are none before the closing tag.
 */
export function wordsSoFar(start: string, startsInThought = false): string {
  const text = splitThinking(startsInThought ? `<think>${start}` : start).said;
  const framingAt = text.search(FRAMING);
  if (framingAt < 0) return text;
  const answer = ANSWER.exec(text.slice(framingAt));
  return answer ? stringSoFar(text.slice(framingAt + answer[0].length)) : text.slice(0, framingAt).trimEnd();
}
