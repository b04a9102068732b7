#!/usr/bin/env node
import { clip, codeOf } from '../../core/index.ts';
import { isUnavailable } from '../../transport/index.ts';
import { answeredAbout, helpFor, parseArguments, runProgram, UsageError } from '../shared/index.ts';
import { HELP } from './help.ts';
import { askQuestion, waitForAnswer } from './question.ts';
import { COMMANDS, EXIT, FLAGS, openInvocation, YIELDING, type Invocation } from './invocation.ts';

const USAGE_CODES = ['usage', 'invalid_message'];

/** The command that `words` name. An agent with a command's name is asked after `--`. */
function commandOf(argv: readonly string[], words: readonly string[]): keyof typeof COMMANDS | undefined {
  const isLiteral = argv.includes('--') && argv.length - argv.indexOf('--') - 1 === words.length;
  return !isLiteral && Object.hasOwn(COMMANDS, words[0] ?? '') ? (words[0] as keyof typeof COMMANDS) : undefined;
}

async function run(
  command: keyof typeof COMMANDS | undefined,
  invocation: Invocation,
  words: string[],
): Promise<number> {
  const isAgent = command && YIELDING.includes(command) && (await invocation.transport.agents()).includes(command);
  if (command === undefined || isAgent) return askQuestion(invocation, words);
  const { operands, flags } = COMMANDS[command];
  const given = words.slice(1);
  const wanted = operands.split(' ').filter(Boolean);
  const most = operands.endsWith('...') ? Infinity : wanted.length;
  if (given.length > most) throw new UsageError(`unexpected argument "${clip(given[most] ?? '', 60)}"`);
  if (given.length < wanted.filter((word) => !word.startsWith('[')).length)
    throw new UsageError(`an argument is missing: ask ${command} ${operands}`);
  const stray = Object.keys(invocation.flags).find((flag) => !['transport', ...flags.split(' ')].includes(flag));
  if (stray) throw new UsageError(`ask ${command} takes no --${stray}`);
  if (command === 'wait') return waitForAnswer(invocation, given);
  // Loaded on demand, which keeps a question to an online agent quick.
  if (command === 'init') return (await import('./init.ts')).init(invocation);
  if (command === 'import') return (await import('./import.ts')).importAgents(invocation, given);
  if (command === 'undo') return (await import('./undo.ts')).undo(invocation, given);
  if (command === 'up') return (await import('./serving.ts')).up(invocation, given);
  if (command === 'doctor') return (await import('./doctor.ts')).doctor(invocation, given);
  return (await import('./inspect.ts'))[command](invocation, given);
}

async function main(argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, FLAGS);
  // An agent of that name is asked with a question after it, or after `--`.
  const help = flags.help || argv.join(' ') === 'help';
  const command = commandOf(argv, words);
  const about = command ? helpFor(HELP, command, ['transport', ...COMMANDS[command].flags.split(' ')]) : HELP;
  if (answeredAbout({ ...flags, help }, about)) return EXIT.answered;
  const invocation = await openInvocation(flags, { isHere: command === 'init' });
  try {
    return await run(command, invocation, words);
  } finally {
    await invocation.transport.close();
  }
}

function exitCodeFor(error: unknown): number {
  const code = codeOf(error) ?? '';
  if (USAGE_CODES.includes(code)) return EXIT.usage;
  if (code === 'timed_out') return EXIT.timedOut;
  return isUnavailable(error) ? EXIT.unavailable : EXIT.internal;
}

void runProgram({ name: 'ask', main, exitCodeFor, isHasty: true });
