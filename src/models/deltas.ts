// Joins the pieces of a streamed chat message into the message that a plain reply would have held. Members that are
// unknown here are kept, because providers put reasoning and signatures in members of their own.
import { isList, isObject, parseJson } from '../core/index.ts';
import { fieldsOf, listOf, stringOf, type Fields } from './fields.ts';

/** The members whose text comes in pieces. Any other, such as an id or a name, may be repeated whole. */
const GROWING = ['content', 'text', 'arguments', 'refusal', 'reasoning', 'reasoning_content', 'thinking', 'summary'];

const asParts = (content: unknown): readonly unknown[] =>
  typeof content === 'string' && content !== '' ? [{ type: 'text', text: content }] : listOf(content);

/** The text of a `content`, which is a string or a list of parts. Parts that hold thinking are left out. */
export const textOf = (content: unknown): string =>
  asParts(content)
    .map((part) => (typeof part === 'string' ? { text: part } : fieldsOf(part)))
    .map(({ type = 'text', text }: Fields) => (type === 'text' || type === 'output_text' ? stringOf(text) : ''))
    .join('');

/** Whether `args` are the start of other arguments, after those of `call` have ended. */
function followsOn(call: Fields, args: unknown): boolean {
  const earlier = stringOf(fieldsOf(call['function'])['arguments']);
  return stringOf(args).startsWith('{') && args !== earlier && isObject(parseJson(earlier));
}

/** A piece belongs to the last call with its index and id, where it has them. With neither, a name begins a new call. */
function callOf(calls: readonly Fields[], piece: Fields): number {
  const { id, index } = piece;
  const { name, arguments: args } = fieldsOf(piece['function']);
  if (isObject(args) || (name && !id && index === undefined)) return -1;
  const at = calls.findLastIndex(
    (call) => (index === undefined || call['index'] === index) && (!id || !name || !call['id'] || call['id'] === id),
  );
  return name && followsOn(calls[at] ?? {}, args) ? -1 : at;
}

/** A piece of text or thinking continues the last part, if that is of its kind. */
function partOf(parts: readonly Fields[], piece: Fields): number {
  const last = parts.at(-1);
  const isText = [...GROWING, 'signature'].some((key) => key in piece);
  return isText && last && last['type'] === piece['type'] && last['index'] === piece['index'] ? parts.length - 1 : -1;
}

function joinLists(key: string, earlier: readonly unknown[], pieces: readonly unknown[]): unknown[] {
  const list = [...earlier];
  for (const piece of pieces) {
    const at = isObject(piece) ? (key === 'tool_calls' ? callOf : partOf)(list.map(fieldsOf), piece) : -1;
    if (at < 0) list.push(piece);
    else list[at] = withDelta(fieldsOf(list[at]), fieldsOf(piece));
  }
  return list;
}

function joined(key: string, earlier: unknown, piece: unknown): unknown {
  if (piece === null || piece === '') return earlier ?? piece;
  if (isList(piece) || (key === 'content' && isList(earlier))) return joinLists(key, asParts(earlier), asParts(piece));
  if (isObject(piece)) return withDelta(fieldsOf(earlier), piece);
  return typeof piece === 'string' && GROWING.includes(key) ? stringOf(earlier) + piece : piece;
}

export function withDelta(message: Fields, delta: Fields): Fields {
  const changed = Object.entries(delta).map(([key, piece]): [string, unknown] => [
    key,
    // Arguments that are already an object are the model's own data, and come whole.
    key === 'arguments' && isObject(piece) ? piece : joined(key, message[key], piece),
  ]);
  return { ...message, ...Object.fromEntries(changed) };
}
