// Lines so plain that their text says all that they do. Only these may run outside our sandbox on a rule's word.
import { parse, type Command, type ParsedScript, type Redirection, type SyntaxNode } from 'unbash';
import { valueOf, type Expand } from './words.ts';

/** `2>&1` and the like. */
const joinsStreams = (redirect: Redirection): boolean =>
  redirect.type === 'Redirect' && redirect.operator === '>&' && /^[12]$/.test(redirect.target?.text ?? '');

const discards = (redirect: Redirection): boolean =>
  redirect.type === 'Redirect' && redirect.operator === '>' && redirect.target?.text === '/dev/null';

/** The text of `$(cat <<'EOF' … EOF)`, which is how models write a commit's message. */
const quotedText: Expand = (part) => {
  const [only, another] = part.type === 'CommandExpansion' && !part.script?.errors ? (part.script?.commands ?? []) : [];
  if (another || only?.command.type !== 'Command' || only.command.name?.text !== 'cat') return null;
  const { prefix, suffix } = only.command;
  const [text] = suffix;
  if (prefix.length + suffix.length !== 1 || text?.type !== 'HereDoc') return null;
  return text.operator === '<<' && text.delimiter?.quoted && !text.descriptor
    ? text.body.text.replace(/\n+$/, '')
    : null;
};

function wordsOf({ name, args, prefix }: Command, expand?: Expand): string[] | undefined {
  const words = name && prefix.length === 0 ? [name, ...args].map((word) => valueOf(word, expand)) : [null];
  return words.every((word) => word !== null) ? words : undefined;
}

/** The commands of a line that is one or several of them joined by `&&`, each in known words. It needs no shell. */
export function chainIn(line: string): string[][] | undefined {
  const { errors, commands: statements } = parse(line);
  const [only, another] = statements;
  if (errors?.length || !only || another || only.background) return undefined;
  const { command: top } = only;
  const isChain = top.type === 'AndOr' && top.operators.every((operator) => operator === '&&');
  const chain = (isChain ? top.commands : [top]).map((node) =>
    node.type === 'Command' && node.redirects.every(joinsStreams) ? wordsOf(node, quotedText) : undefined,
  );
  return chain.every((words) => words !== undefined) ? chain : undefined;
}

function isPlainNode(node: SyntaxNode | ParsedScript): boolean {
  if (node.type === 'Script') return !node.errors?.length && node.commands.every(isPlainNode);
  if (node.type === 'Statement') return !node.background && isPlainNode(node.command);
  if (node.type === 'AndOr' || node.type === 'Pipeline') return node.commands.every(isPlainNode);
  if (node.type !== 'Command' || !node.redirects.every((each) => joinsStreams(each) || discards(each))) return false;
  // In zsh, a word that begins with = stands for a program's path.
  return wordsOf(node) !== undefined && !node.args.some(({ text }) => text.startsWith('='));
}

/** Whether a line is only lists and pipes of commands in known words, which redirect to no file. */
export const isPlain = (line: string): boolean => isPlainNode(parse(line));

/** The folder that a line enters before all else, if its text says. */
export function folderEntered(line: string): string | undefined {
  const [first] = parse(line).commands;
  const node = first?.command.type === 'AndOr' ? first.command.commands[0] : first?.command;
  const [name, folder, more] = (node?.type === 'Command' && !first?.background && wordsOf(node)) || [];
  return name === 'cd' && more === undefined && !folder?.startsWith('-') ? folder : undefined;
}
