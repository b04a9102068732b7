// Adds a member to JSON, or takes one out, and moves no other character. The parser's own edits drop comments nearby.
import { createScanner, findNodeAtLocation, parseTree, type JSONPath, type Node } from 'jsonc-parser';

function nodeAt(json: string, path: JSONPath): Node | undefined {
  const tree = parseTree(json);
  return tree && findNodeAtLocation(tree, path);
}

const endOf = (node: Node): number => node.offset + node.length;

/** Adds `value` at the end of the list at `path`, which is made if need be. */
export function appended(json: string, path: readonly string[], value: unknown): string {
  let member = value;
  let key: string | undefined;
  const within = [...path];
  let holder: Node | undefined;
  while (!(holder = nodeAt(json, within))) {
    member = key === undefined ? [member] : { [key]: member };
    key = within.pop();
    if (key === undefined) throw new Error('there is no JSON to add to');
  }
  const indent = /^[ \t]+(?=")/m.exec(json)?.[0] ?? '  ';
  const margin = (json.includes('\r\n') ? '\r\n' : '\n') + indent.repeat(within.length);
  const text = `\n${key === undefined ? '' : `${JSON.stringify(key)}: `}${JSON.stringify(member, null, indent)}`;
  const last = holder.children?.at(-1);
  const at = json.slice(0, endOf(holder) - 1).trimEnd().length;
  const before = last ? `${json.slice(0, endOf(last))},${json.slice(endOf(last), at)}` : json.slice(0, at);
  const closing = !last && at === endOf(holder) - 1 ? margin : '';
  return before + text.replaceAll('\n', margin + indent) + closing + json.slice(at);
}

/** Takes out the member at `path`, with its comma and the space in front of it. */
export function without(json: string, path: JSONPath): string {
  const value = nodeAt(json, path);
  const member = value?.parent?.type === 'property' ? value.parent : value;
  const siblings = member?.parent?.children;
  if (!member || !siblings) return json;
  const cut = (text: string, from: number, to: number): string => text.slice(0, from) + text.slice(to);
  const withoutCommaAfter = (text: string, offset: number): string => {
    const scanner = createScanner(text, true);
    scanner.setPosition(offset);
    scanner.scan();
    return cut(text, scanner.getTokenOffset(), scanner.getPosition());
  };
  const before = json.slice(0, member.offset).trimEnd();
  // The line break that ends a comment stays, unless another follows.
  const endsComment = before.slice(before.lastIndexOf('\n') + 1).includes('//');
  const start = endsComment && !/^,?\r?\n/.test(json.slice(endOf(member))) ? member.offset : before.length;
  const rest = cut(json, start, endOf(member));
  const previous = siblings.at(-2);
  if (member !== siblings.at(-1)) return withoutCommaAfter(rest, start);
  return previous ? withoutCommaAfter(rest, endOf(previous)) : rest;
}
