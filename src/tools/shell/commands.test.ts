import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch } from '../../../test/support/scratch.ts';
import { commandLine } from '../../permissions/index.ts';
import { commandsIn } from './commands.ts';
import { chainIn, folderEntered, isPlain } from './plain.ts';

const found = (line: string) => commandsIn(line).map(commandLine);

test.each([
  ['git status | grep -c x && make; (cd a || exit)', ['git status', 'grep -c x', 'make', 'cd a', 'exit']],
  [`"g"i\\t 'pu'$'sh'`, ['git push']],
  ['echo "$(git push)" `id`', ['echo …', 'git push', 'id']],
  ['diff <(a) b > "$(c)"', ['diff …', 'a', 'c']],
  ['cat <<EOF\n$(a)\nEOF', ['cat', 'a']],
  ["cat <<'EOF'\n$(a)\nEOF", ['cat']],
  [
    'timeout -s KILL 5 env A=1 nice -n 3 make',
    ['timeout -s KILL 5 env A=1 nice -n 3 make', 'env A=1 nice -n 3 make', 'nice -n 3 make', 'make'],
  ],
  [`bash -euo pipefail -c 'a; b'`, ["bash -euo pipefail -c 'a; b'", 'a', 'b']],
  ['ls | xargs -I% rm -f % x', ['ls', 'xargs -I% rm -f % x', 'rm -f …']],
  ['find . -exec rm -f {} +', ["find . -exec rm -f '{}' +", 'rm -f …']],
  ['CI=1 npm test', ['CI=1 npm test', 'npm test']],
  ['PATH=.; npm test', ['PATH=.', 'npm test']],
  ['for f in a b; do [ -f "$f" ] && wc "$f"; done', ["'[' -f …", 'wc …']],
  ['git $verb', ['git …']],
  ['git pu{sh,ll} ~/x', ['git …']],
  ['$program push', ['…']],
  ['echo a | sh', ['echo a', 'sh', '…']],
  ['source .venv/bin/activate', ['source .venv/bin/activate']],
  ['echo $((1 + 2))', ['echo …']],
  ['echo $((x))', ['echo …', '…']],
  ['> file', [':']],
  ['# nothing', [':']],
])('%s', (line, commands) => expect(found(line)).toEqual(commands));

test.each([
  'echo "unclosed',
  'if a; then b',
  `${'$('.repeat(5000)}a${')'.repeat(5000)}`,
  `${'env '.repeat(5000)}a`,
  Array.from({ length: 2000 }, (_, n) => `a${n}`).join(';'),
])('line %# cannot be read in full, and so is unknown', (line) => expect(found(line)).toContain('…'));

test('only known words make a chain or a plain line', () => {
  expect(chainIn(`git add a && git commit -m "$(cat <<'EOF'\nIt's $1\n\nmore\nEOF\n)" 2>&1`)).toEqual([
    ['git', 'add', 'a'],
    ['git', 'commit', '-m', "It's $1\n\nmore"],
  ]);
  const never = ['a $x', 'a *', 'A=1 a', 'a > f', 'a &', '(a)', 'a "$(b)"', 'a "$(cat <<EOF\n$x\nEOF\n)"', 'a "'];
  expect([...never, 'a | b', 'a; b', 'a || b'].filter(chainIn)).toEqual([]);
  expect([...never, 'a =b', 'a | b 2>/dev/null; c || d'].filter(isPlain)).toEqual(['a | b 2>/dev/null; c || d']);
  expect(['cd a && b', 'cd a | b', 'cd $a', 'b; cd a', 'cd -'].map(folderEntered)).toEqual([
    'a',
    ...Array(4).fill(undefined),
  ]);
});

const quoted = (line: string) => `'${line.replaceAll("'", `'\\''`)}'`;

const PLAIN_WORDS = [
  'x',
  '-f',
  "'a b'",
  '"c;d"',
  'e\\ f',
  "$'g\\th'",
  'i#j',
  '""',
  'k=l',
  '\\$v',
  "'$(p3)'",
  'm\\\nn',
  '"\\a\\$"',
  '{o}',
  ']',
  'HEAD~1',
  '$"q"',
  '"r\\\ns"',
];
const OPEN_WORDS = [
  '$v',
  '"$v"',
  '${v:-z}',
  '*',
  '{a,b}',
  '{1..2}',
  '~',
  'a=~',
  '$none',
  '[p]1',
  "$'\\x70'",
  '$((1+1))',
  '?1',
  '"$@"',
];

/** Each runs `line` in a way that its syntax shows, or that a wrapper's arguments do. */
const SHOWN = [
  (line) => `(${line}\n)`,
  (line) => `{ ${line}\n}`,
  (line) => `if ${line}\nthen p1; else p2; fi`,
  (line) => `for i in 1; do ${line}\ndone`,
  (line) => `case a in b) p1;; a) ${line}\n;; esac`,
  (line) => `f() { ${line}\n}; f; unset -f f`,
  (line) => `p1 "$( ${line}\n)"`,
  (line) => `p1 "\${none:-$( ${line}\n)}"`,
  (line) => `p1 \${v#$( ${line}\n)}`,
  (line) => `p1 \`${line.replace(/[\\`$]/g, '\\$&')}\``,
  (line) => `cat <( ${line}\n)`,
  (line) => `p1 <<< "$( ${line}\n)"`,
  (line) => `{ p1 <<E${line.length}\n$( ${line}\n)\nE${line.length}\n}`,
  (line) => `y=$( ${line}\n)`,
  (line) => `y=(a "$( ${line}\n)")`,
  (line) => `export y="$( ${line}\n)"`,
  (line) => `[[ -n $( ${line}\n) ]]`,
  (line) => `p1 2> "/dev/null$( ${line}\n)"`,
  (line) => `eval ${quoted(line)}`,
  (line) => `bash -c ${quoted(line)}`,
  (line) => `sh -ec ${quoted(line)}`,
  (line) => `(trap ${quoted(line)} EXIT)`,
];

/** Each runs `line` from a value, a pipe or an option. */
const HIDDEN = [
  ...['$((h))', '$[h]', '${a[h]}', '${v:h}', '${!h}', '${h@P}'].map((word) => `p1 ${word}`),
  ...[
    '((h))',
    'let h',
    '[[ $h -eq 1 ]]',
    '[[ -v $h ]]',
    '[ -v "$h" ]',
    'o=-v; test "$o" "$h"',
    'o="-v $h"; [ $o ]',
    'a[h]=1',
    'a=([h]=1)',
  ],
  ...[
    'read "$h" <<< 1',
    'printf -v "$h" 1',
    'declare -i n=h',
    'declare "$h=1"',
    'a=(1); unset "$h"',
    'OPTIND=h',
    'declare -n r=$h; : $r',
  ],
  ...[
    'PS4=$h; set -x; :',
    'BASH_ENV=$h bash -c :',
    'env BASH_ENV="$h" bash -c :',
    'for ((; h; )); do :; done',
    'for OPTIND in h; do :; done',
  ],
  ...[
    'echo "$c" | bash',
    'bash <<< "$c"',
    'source <(echo "$c")',
    '. /dev/stdin <<< "$c"',
    'eval "$c"',
    'sh -c "$c"',
    'mapfile -c 1 -C "$c" <<< 1',
  ],
  ...[
    'shopt -s expand_aliases; alias al="$c"; eval al',
    'compgen -C "$c" a',
    'echo "$c" | xargs -0 sh -c',
    'env -S "sh -c \'$c\'"',
  ],
].map((use) => (line) => `(c=${quoted(line)}; h="a[\\$($c)]"; ${use})`);

const WRAPPERS = [
  'command',
  'command -p env',
  'env',
  'env -u A B=1',
  'env --',
  'nice',
  'nice -n 1',
  'nice -n1',
  'nohup',
  'timeout 9',
  'timeout -k 1 --signal=KILL 9',
  'stdbuf -oL',
  'A=1',
  'time',
  '!',
  'echo y | xargs',
  'echo y | xargs -n 1',
  'echo y | xargs -I x',
  'nice --adj 1',
  'builtin command',
];

const simple = fc
  .tuple(
    fc.constantFrom('p1', 'p2', '"p3"', "p'1'", '\\p2', 'p1', 'p2', 'p3', '$v', 'p{1,2}'),
    fc.array(fc.oneof({ arbitrary: fc.constantFrom(...PLAIN_WORDS), weight: 4 }, fc.constantFrom(...OPEN_WORDS)), {
      maxLength: 3,
    }),
  )
  .map(([name, args]) => [name, ...args].join(' '));

const { line: lines } = fc.letrec((tie) => ({
  line: fc.oneof(
    { maxDepth: 3 },
    simple,
    fc.tuple(fc.constantFrom(...WRAPPERS), simple).map((parts) => parts.join(' ')),
    simple.map((command) => `find . -maxdepth 0 -exec ${command} {} \\;`),
    fc
      .tuple(tie('line'), fc.constantFrom('; ', ' && ', ' || ', ' | ', '\n', ' # p3 \\\n', ' & wait; '), tie('line'))
      .map((parts) => parts.join('')),
    { arbitrary: fc.tuple(fc.constantFrom(...SHOWN), tie('line')).map(([around, line]) => around(line)), weight: 3 },
  ),
}));

/** Real bash, with programs p1 to p3 that note how they were started. */
function oracle() {
  const folder = scratch();
  const log = join(folder, 'log');
  const program = `#!/bin/bash -p\nprintf -v words '%s\\037' "\${0##*/}" "$@"\nprintf '%s\\036' "\${words//$'\\n'/$'\\035'}" >> ${log}\n[ "\${0##*/}" != p2 ]\n`;
  writeFileSync(join(folder, 'p1'), program, { mode: 0o755 });
  for (const name of ['p2', 'p3']) symlinkSync('p1', join(folder, name));
  return (line: string): string[][] => {
    rmSync(log, { force: true });
    const env = { PATH: `${folder}:/usr/bin:/bin`, HOME: folder, v: 'p3' };
    spawnSync('/bin/bash', ['-c', '--', line], { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] });
    const records = existsSync(log)
      ? readFileSync(log, 'utf8').replaceAll('\x1d', '\n').split('\x1e').slice(0, -1)
      : [];
    return records.map((record) => record.split('\x1f').slice(0, -1));
  };
}

const describes = (command, argv: string[]) =>
  (command.at(-1) === null || command.length === argv.length) &&
  command.every((word, at) => word === null || word === argv[at]);

test('every program that bash starts was found with the very same words, as far as they were called known', () => {
  const startedBy = oracle();
  let telling = 0;
  fc.assert(
    fc.property(lines, (line) => {
      const [commands, started] = [commandsIn(line), startedBy(line)];
      expect(started.filter((argv) => !commands.some((command) => describes(command, argv)))).toEqual([]);
      if (started.length > 0 && commands.every(([program]) => program !== null)) telling++;
    }),
    { numRuns: Number(process.env.TRIES ?? 250) },
  );
  // To call every line unknown would pass the rest.
  expect(telling).toBeGreaterThan(75);
});

test('a line that makes bash run a value counts as unknown', () => {
  const startedBy = oracle();
  const lines = HIDDEN.map((hide) => hide('p2'));
  expect(lines.filter((line) => !startedBy(line).some(([program]) => program === 'p2'))).toEqual([]);
  expect(lines.filter((line) => !found(line).includes('…'))).toEqual([]);
});

test('a chain has the words that bash would give it', () => {
  const startedBy = oracle();
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...PLAIN_WORDS, `"$(cat <<'E'\n a\\\n$v "\n\nE\n)"`)), (args) => {
      const line = `p1 ${args.join(' ')} && p3`;
      fc.pre(chainIn(line) !== undefined);
      expect(chainIn(line)).toEqual(startedBy(line));
    }),
    { numRuns: 40 },
  );
});
