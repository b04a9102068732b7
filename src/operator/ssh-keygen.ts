// Signing goes through `ssh-keygen`, so that passphrases, agents and hardware keys work, and no key is ever read here.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { AgentrtError, clip, codeOf, messageOf } from '../core/index.ts';
import { NAMESPACE } from '../permissions/approvers/index.ts';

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
    if (code !== 0) throw new Error(clip(said.trim(), 300) || 'ssh-keygen failed');
    return readFileSync(`${file}.sig`, 'utf8');
  } catch (cause) {
    const problem =
      codeOf(cause) === 'ENOENT' ? 'ssh-keygen is not installed; it comes with OpenSSH' : messageOf(cause);
    throw new AgentrtError('signing_failed', `cannot sign with ${key}: ${problem}`, { cause });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
