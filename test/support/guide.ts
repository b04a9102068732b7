// Follows a guide of docs/guides as its reader would, taking every command and file from the page itself.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect } from 'vitest';
import { commandPath, repository, start } from './process.ts';
import { scratch, writeFiles } from './scratch.ts';

type Step = { file: string; text: string } | { line: string; prints: string[] };

/**
 * An `sh` block holds commands. A `console` block holds commands after `$`, each followed by what it prints. Any other
 * block is a file, which the text before it names with "as `path`".
 */
function stepsOf(page: string): Step[] {
  return [...page.matchAll(/([^]*?)^```(\w*)\n([^]*?)^```$/gm)].flatMap(([, prose, kind, text]): Step[] => {
    if (kind === 'sh') return text.match(/.+/g).map((line) => ({ line, prints: [] }));
    if (kind !== 'console') return [{ file: /^[^]*\bas\s`(.+?)`/.exec(prose)[1], text }];
    const [, ...commands] = text.split(/^\$ /m).map((part) => part.trimEnd().split('\n'));
    return commands.map(([line, ...prints]) => ({ line, prints }));
  });
}

const linePattern = (line: string) =>
  line
    .split('…')
    .map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    .join('.*');

/** Matches the whole of an output. `…` stands for any part of a line, or by itself for any number of lines. */
export const outputPattern = (prints: string[]) =>
  new RegExp(`^${prints.map((line) => (line === '…' ? '(?:.*\\n)*' : `${linePattern(line)} *\\n`)).join('')}$`);

/** All that a guide can run besides our commands, so that none can reach a model program or a registry. */
const UTILITIES = ['bwrap', 'cat', 'git', 'mkdir', 'script', 'sh', 'ssh-keygen', 'tail', 'timeout'];

function programsFolder(more: Record<string, string>) {
  const folder = scratch();
  const found = execFileSync('sh', ['-c', 'for name; do command -v $name; done; true', 'sh', ...UTILITIES]);
  const ours = Object.keys(JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8')).bin);
  const programs = {
    node: process.execPath,
    ...Object.fromEntries(`${found}`.match(/.+/g).map((path) => [basename(path), path])),
    ...Object.fromEntries(ours.map((name) => [name, commandPath(name)])),
    ...more,
  };
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(folder, name));
  return folder;
}

/** A reader in an empty folder. Each method takes the guide's next command, which must begin with `beginning`. */
export function reading(name: string, { files = {}, programs = {}, env = {} } = {}) {
  const page = readFileSync(join(repository, 'docs/guides', `${name}.md`), 'utf8');
  const steps = stepsOf(page);
  const [root, HOME] = [scratch(files), scratch({ variables: '' })];
  const options = { cwd: root, env: { PATH: programsFolder(programs), HOME, SHELL: '/bin/sh', TERM: 'xterm', ...env } };
  const restore = 'set -a; . ~/variables';

  function next(beginning: string) {
    let step = steps.shift();
    for (; step && 'file' in step; step = steps.shift()) writeFiles(root, { [step.file]: step.text });
    expect(step?.line.slice(0, beginning.length)).toBe(beginning);
    return step;
  }

  /** Its variables last to the next command, as in one shell. */
  const shell = (line: string) =>
    start('/bin/sh', ['-c', `exec 2>&1; ${restore}; ${line}; code=$?; export -p > ~/variables; exit $code`], options)
      .done;

  function check({ line, prints }, { code, stdout }, exitCode = 0) {
    expect(code, `${line}\n${stdout}`).toBe(exitCode);
    if (prints.length > 0) expect(stdout, line).toMatch(outputPattern(prints));
    return stdout;
  }

  /** `script` lends a terminal. */
  function terminal(line: string) {
    const typed = `${restore}; exec ${line}`;
    const { child, output, done } = start('script', ['-qec', typed, '/dev/null'], { ...options, input: null });
    const plain = (text: string) => stripVTControlCharacters(text).replaceAll('\r', '');
    let seen = 0;
    return {
      /** Types once the text has been shown, since the last keys. */
      async answer(text: string | RegExp, keys: string) {
        await expect.poll(() => plain(output.stdout.slice(seen))).toMatch(text);
        seen = output.stdout.length;
        child.stdin.write(keys);
      },
      done: done.then(({ code, stdout }) => ({ code, stdout: plain(stdout) })),
    };
  }

  return {
    root,
    page,
    shell,
    read: (path: string) => readFileSync(join(root, path), 'utf8'),
    list: (path: string) => (existsSync(join(root, path)) ? readdirSync(join(root, path)) : []),
    /** Passes over a command that the test cannot run, and gives it. */
    leaveOut: (beginning: string) => next(beginning).line,
    /** Stands in for `npm install` of the tarball. */
    linkPackage() {
      mkdirSync(join(root, 'node_modules/.bin'), { recursive: true });
      symlinkSync(repository, join(root, 'node_modules/agentrt'));
      symlinkSync(commandPath('agentrt'), join(root, 'node_modules/.bin/agentrt'));
    },
    async run(beginning: string, { exitCode = 0, edit = (line: string) => line } = {}) {
      const step = next(beginning);
      return check(step, await shell(edit(step.line)), exitCode);
    },
    /** For a command that only reads, and shows what another process is about to do. */
    async runUntilShown(beginning: string) {
      const { line, prints } = next(beginning);
      await expect.poll(async () => (await shell(line)).stdout).toMatch(outputPattern(prints));
    },
    /** Starts a command that ends with `&`, with `flags` added. */
    background(beginning: string, flags = '') {
      const { line, prints } = next(beginning);
      expect(line).toMatch(/ &$/);
      return { prints, ...start('/bin/sh', ['-c', `${restore}; exec ${line.slice(0, -1)} ${flags}`], options) };
    },
    /** Runs a command at a terminal, and answers its one question. */
    async answer(beginning: string, question: string | RegExp, keys: string) {
      const step = next(beginning);
      const { answer, done } = terminal(step.line);
      await answer(question, keys);
      return check(step, await done);
    },
    /** Opens the inbox, finds the line that the guide shows, and presses Enter, `y` and `q`. */
    async approveInInbox(beginning = 'agentrt inbox') {
      const { line, prints } = next(beginning);
      const { answer, done } = terminal(line);
      expect(prints).toHaveLength(1);
      await answer(new RegExp(linePattern(prints[0])), '\r');
      await answer('y approve', 'y');
      await answer('> approved', 'q');
      expect((await done).code).toBe(0);
    },
    /** No command of the guide is left. */
    finish: () => expect(steps).toEqual([]),
  };
}
