// Signing goes through `ssh-keygen`, so that passphrases, agents and hardware keys work, and no key is ever read here.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { promisify } from 'node:util';
import { AgentrtError, codeOf, messageOf, oneLine } from '../core/index.ts';
import { NAMESPACE } from '../permissions/approvers/index.ts';

function problemIn(said: string): string {
  if (/passphrase/.test(said))
    return 'it needs its passphrase; use a terminal, or put the key in ssh-agent and give its .pub file';
  if (/too open|bad permissions/.test(said)) return 'others can read it; make it yours alone with chmod 600';
  return oneLine(said, 300) || 'ssh-keygen failed, as after a wrong passphrase';
}

function failure(key: string, cause: unknown): AgentrtError {
  const problem = !existsSync(key)
    ? 'there is no such file'
    : codeOf(cause) === 'ENOENT'
      ? 'ssh-keygen is not installed; it comes with OpenSSH'
      : messageOf(cause);
  return new AgentrtError('signing_failed', `cannot sign with ${key}: ${problem}`, { cause });
}

/** Of a public or a private key's file. It asks for no passphrase. Throws `signing_failed`. */
export async function fingerprintOf(key: string): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)('ssh-keygen', ['-l', '-E', 'sha256', '-f', key]);
    return stdout.split(' ')[1] ?? '';
  } catch (cause) {
    throw failure(
      key,
      codeOf(cause) === 'ENOENT' ? cause : new Error('it is no SSH key, or others can read it', { cause }),
    );
  }
}

/** `key` is a private key's file, or the `.pub` file of one that an agent holds. Throws `signing_failed`. */
export async function signWithSsh(key: string, statement: string): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'agentrt-sign-'));
  const file = join(folder, 'statement');
  try {
    // In a file, so that stdin and stderr stay free for a passphrase or a request to touch the key.
    writeFileSync(file, statement);
    const child = spawn('ssh-keygen', ['-q', '-Y', 'sign', '-n', NAMESPACE, '-f', key, file], {
      stdio: [isatty(0) ? 'inherit' : 'ignore', 'ignore', isatty(2) ? 'inherit' : 'pipe'],
    });
    const [said, [code]] = await Promise.all([
      child.stderr ? text(child.stderr) : '',
      once(child, 'close') as Promise<[number]>,
    ]);
    if (code !== 0) throw new Error(problemIn(said));
    return readFileSync(`${file}.sig`, 'utf8');
  } catch (cause) {
    throw failure(key, cause);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
