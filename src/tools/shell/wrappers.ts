// Commands whose arguments are another command, or shell code.
import { posix } from 'node:path';
import { holdsCode, type Value } from './words.ts';

/** What a command goes on to run: the words of another command, or a line for a shell. */
export type Inner = { readonly words: readonly Value[] } | { readonly line: string };

const UNKNOWN: Inner[] = [{ words: [null] }];

interface Syntax {
  /** Its options that take no value. */
  readonly switches?: RegExp;
  /** Those that take one, as the next word or joined on. */
  readonly valued?: string;
  /** How many operands come before the command. */
  readonly operands?: number;
}

/** The words after a wrapper's own. Undefined if it has an option that is not listed, which might take a value. */
function commandAfter(args: readonly Value[], { switches, valued, operands = 0 }: Syntax): Value[] | undefined {
  const names = valued?.split(' ') ?? [];
  let at = 0;
  for (let word = args[0]; word?.startsWith('-'); word = args[at]) {
    const option = word;
    at += names.includes(option) ? 2 : 1;
    if (option === '--') break;
    const isValued = names.some((name) => option === name || option.startsWith(name.length > 2 ? `${name}=` : name));
    if (!isValued && !switches?.test(option) && !/^--(help|version)$/.test(option)) return undefined;
  }
  return args.slice(0, at + operands).includes(null) ? undefined : args.slice(at + operands);
}

type Unwrap = (args: readonly Value[]) => Inner[];

const prefix =
  (syntax: Syntax): Unwrap =>
  (args) => [{ words: commandAfter(args, syntax) ?? [null] }];

/** As `prefix`, for one that also takes `NAME=value`. */
const withVariables =
  (syntax: Syntax): Unwrap =>
  (args) => {
    const rest = commandAfter(args, syntax) ?? [null];
    const start = rest.findIndex((word) => !word?.includes('=') || holdsCode(word));
    return start < 0 ? [] : rest[start]?.includes('=') ? UNKNOWN : [{ words: rest.slice(start) }];
  };

const xargs: Unwrap = (args) => {
  const words = commandAfter(args, {
    switches: /^-[0rtx]+$|^--(null|no-run-if-empty)$/,
    valued: '-a -d -I -L -n -P -s',
  });
  if (!words) return UNKNOWN;
  const own = args.slice(0, args.length - words.length);
  const marks = own.flatMap((word, at) => (word?.startsWith('-I') ? word.slice(2) || (own[at + 1] ?? '') : []));
  const filled = words.map((word) => (marks.some((mark) => word?.includes(mark)) ? null : word));
  return [{ words: [...(words.length > 0 ? filled : ['echo']), null] }];
};

const find: Unwrap = (args) => {
  if (args.includes(null)) return UNKNOWN;
  const commands: Value[][] = [];
  let open: Value[] | undefined;
  for (const [at, word] of args.entries()) {
    // Also within a command, since that one's `-exec` may have been the value of a test.
    if (open && /^-(exec|ok)(dir)?$/.test(word ?? '')) return UNKNOWN;
    if (/^-(exec|ok)(dir)?$/.test(word ?? '')) commands.push((open = []));
    else if (word === ';' || (word === '+' && args[at - 1] === '{}')) open = undefined;
    else open?.push(word?.includes('{}') ? null : word);
  }
  return commands.map((words) => ({ words }));
};

/** A script in a file is a program like any other. One that comes from a pipe or a device is part of the line. */
const script = (file: Value | undefined): Inner[] => (file && !/^-|(^|\/)(dev|proc)\//.test(file) ? [] : UNKNOWN);

/** What bash reads in one way, and a plain `sh` in another. */
const BASH_ONLY = /\[\[|\(\(|&>|\$['"[]|\b(time|coproc|function|select)\b/;

const shell =
  (isBash: boolean): Unwrap =>
  (args) => {
    if (args.length === 1 && args[0] === '--version') return [];
    let at = 0;
    let hasLine = false;
    for (let word = args[0]; word && /^[-+]/.test(word); word = args[at]) {
      if (!/^-[celuvx]*o?$|^--(login|noprofile|norc)$/.test(word) || word === '-') return UNKNOWN;
      hasLine ||= /^-\w*c/.test(word);
      if (word.endsWith('o') && !/^(pipefail|errexit|nounset)$/.test(args[++at] ?? '')) return UNKNOWN;
      at++;
    }
    const operand = args[at];
    if (!hasLine) return script(operand);
    return typeof operand === 'string' && (isBash || !BASH_ONLY.test(operand)) ? [{ line: operand }] : UNKNOWN;
  };

const WRAPPERS: Record<string, Unwrap> = {
  env: withVariables({ switches: /^-i?$|^--ignore-environment$/, valued: '-u -C --unset --chdir' }),
  sudo: withVariables({ switches: /^-[EHnP]+$/, valued: '-u -g --user --group' }),
  doas: prefix({ switches: /^-n$/, valued: '-u' }),
  builtin: prefix({}),
  busybox: prefix({}),
  command: (args) => (/^-[vV]$/.test(args[0] ?? '') ? [] : prefix({ switches: /^-p$/ })(args)),
  exec: prefix({ switches: /^-[cl]+$/, valued: '-a' }),
  ionice: prefix({ switches: /^-t$/, valued: '-c -n' }),
  nice: prefix({ switches: /^-\d+$/, valued: '-n --adjustment' }),
  nohup: prefix({}),
  setsid: prefix({ switches: /^-[cfw]+$|^--(fork|wait)$/ }),
  stdbuf: prefix({ valued: '-i -o -e --input --output --error' }),
  taskset: prefix({ switches: /^-[ac]+$/, operands: 1 }),
  time: prefix({ switches: /^-[alpv]+$/, valued: '-f -o --format --output' }),
  timeout: prefix({
    switches: /^-v$|^--(foreground|preserve-status|verbose)$/,
    valued: '-k -s --kill-after --signal',
    operands: 1,
  }),
  xargs,
  find,
  bash: shell(true),
  sh: shell(false),
  dash: shell(false),
  source: ([file]) => script(file),
  '.': ([file]) => script(file),
  eval: (args) => (args.includes(null) || args[0]?.startsWith('-') ? UNKNOWN : [{ line: args.join(' ') }]),
  trap: ([line = '-']) => (line === '-' ? [] : line === null || line.startsWith('-') ? UNKNOWN : [{ line }]),
};

/** Each runs commands in a way that is not followed here. */
const OPAQUE =
  /^(alias|bind|compgen|complete|enable|fc|hash|jobs|let|(z|k|mk|c|tc|a|rba)sh|fish|su|runuser|chroot|chrt|unshare|nsenter|flock|watch|script|strace|ltrace|parallel)$/;

export function innerOf([program, ...args]: readonly Value[]): Inner[] {
  const name = posix.basename(program ?? '');
  if (OPAQUE.test(name)) return UNKNOWN;
  return Object.hasOwn(WRAPPERS, name) ? (WRAPPERS[name]?.(args) ?? []) : [];
}
