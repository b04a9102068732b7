// Finds every command in a line of bash. Where the text does not say what runs, there is a command of no known words.
import { forEachChild, parse, type Command, type CommandArgument, type SyntaxNode } from 'unbash';
import type { ShellCommand } from '../../core/index.ts';
import { evaluatesName, evaluatesValue } from './evaluation.ts';
import { valueOf, type Value } from './words.ts';
import { innerOf } from './wrappers.ts';

/** Past these, the rest of a line counts as unknown. */
const MAX_COMMANDS = 1000;
const MAX_WRAPPERS = 16;

/**
 * The different commands of a line, outermost first; at least one. A wrapper such as `timeout 5 make` counts both as
 * itself and as what it runs, and so does `CI=1 make`. What a program or a script's file goes on to start is not found.
 */
export function commandsIn(line: string): ShellCommand[] {
  const found = new Map<string, ShellCommand>();

  function add(words: readonly Value[]): void {
    const known = words.includes(null) ? words.slice(0, words.indexOf(null) + 1) : words;
    const command = found.size < MAX_COMMANDS ? known : [null];
    found.set(JSON.stringify(command), command);
  }

  function addCommand(words: readonly Value[], depth: number, args?: readonly CommandArgument[]): void {
    if (words.length === 0) return;
    add(words);
    if (evaluatesName(words, args)) add([null]);
    for (const inner of innerOf(words)) {
      if (depth >= MAX_WRAPPERS || found.size > MAX_COMMANDS) add([null]);
      else if ('line' in inner) visit(parse(inner.line), depth + 1);
      else addCommand(inner.words, depth + 1);
    }
  }

  function visitCommand({ name, prefix, args, redirects }: Command, depth: number): void {
    const words = name ? [name, ...args].map((word) => valueOf(word)) : [];
    // By itself, an assignment to a name in lower case is the line's own affair. Others, such as PATH, steer programs.
    const settings = prefix.flatMap((item) => {
      if (item.type !== 'Assignment' || (!name && !/[A-Z]|proxy/.test(item.name))) return [];
      const value = valueOf(item);
      return value === null ? [`${item.name}=`, null] : [value];
    });
    if (settings.length > 0) add([...settings, ...words]);
    addCommand(!name && redirects.length > 0 ? [':'] : words, depth, args);
  }

  function visit(node: SyntaxNode, depth: number): void {
    if (node.type === 'Command') visitCommand(node, depth);
    const isUnread = (node.type === 'Script' && node.errors?.length) || ('script' in node && !node.script);
    if (isUnread || evaluatesValue(node)) add([null]);
    forEachChild(node, (child) => visit(child, depth));
  }

  try {
    visit(parse(line), 0);
  } catch (error) {
    // The line is nested too deeply.
    if (!(error instanceof RangeError)) throw error;
    add([null]);
  }
  return found.size > 0 ? [...found.values()] : [[':']];
}
