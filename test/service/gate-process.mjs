// The built agentrt-gate as a process, for the tests and the benchmark.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const programPath = (name) => join(import.meta.dirname, '../../dist/bin', `${name}.cjs`);

export const tokenOf = (client) => `token-of-${client}`;

/** Writes gate.yaml in `folder`. Each of `clients` gets the token of `tokenOf`, and any settings beside its name. */
export function writeConfig(folder, config, clients) {
  const entries = Object.entries(clients).map(([name, settings]) => [
    name,
    { token_sha256: createHash('sha256').update(tokenOf(name)).digest('hex'), ...settings },
  ]);
  const file = join(folder, 'gate.yaml');
  writeFileSync(file, JSON.stringify({ version: 1, ...config, clients: Object.fromEntries(entries) }, null, 2));
  return file;
}

/** Resolves once it listens. */
export async function startGate({ config, db, port = 0, env = {} }) {
  const args = [programPath('agentrt-gate'), '--config', config, '--db', db, '--listen', String(port)];
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stderr: '' };
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const exited = once(child, 'close').then(([code]) => code);
  const [line] = await Promise.race([once(child.stdout, 'data'), exited.then(() => [])]);
  if (!line) throw new Error(`agentrt-gate did not start: ${output.stderr}`);
  const url = /http:\S+/.exec(line)[0];
  return {
    url,
    port: Number(new URL(url).port),
    output,
    exited,
    stop: (signal = 'SIGKILL') => (child.kill(signal), exited),
  };
}
