import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export const repository = join(import.meta.dirname, '../..');

export interface Options {
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Written to stdin, which is then closed. `null` leaves it open. */
  input?: string | null;
}

/**
 * Starts a program in an environment of our own making: its PATH holds only `node`, so that no test can reach a
 * real model program. It is killed when the test ends.
 */
export function start(program: string, args: string[], { cwd, env, input = '' }: Options = {}) {
  const home = mkdtempSync(join(tmpdir(), 'agentrt-home-'));
  symlinkSync(process.execPath, join(home, 'node'));
  const child = spawn(program, args, { cwd, env: { PATH: home, HOME: home, USER: 'tester', TZ: 'UTC', ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  const done = new Promise<{ code: number | null; signal: string | null; stdout: string; stderr: string }>(
    (resolve, reject) => {
      child.on('error', reject).on('close', (code, signal) => resolve({ code, signal, ...output }));
    },
  );
  onTestFinished(() => {
    child.kill('SIGKILL');
    rmSync(home, { recursive: true, force: true });
  });
  return { child, output, done };
}

export const commandPath = (name: string) => join(repository, 'dist/bin', `${name}.cjs`);

/** Starts one of our built commands. */
export const startCommand = (name: string, args: string[], options?: Options) =>
  start(process.execPath, [commandPath(name), ...args], options);

/** Runs one of our built commands to its end. */
export const command = (name: string, args: string[], options?: Options) => startCommand(name, args, options).done;
