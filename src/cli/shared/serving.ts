// What the commands that run a server share.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { UsageError } from './program.ts';

/** Aborts on the first SIGINT or SIGTERM, for a command that runs until it is told to stop. */
export function untilStopped(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
  return stop.signal;
}

/** The value of `-listen`. */
export function parseAddress(text: string): { host?: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]:|([^:]+):|:)?(\d{1,5})$/.exec(text) ?? [];
  if (!(Number(port) <= 65535)) throw new UsageError('-listen takes PORT or HOST:PORT');
  return { host: bracketed ?? plain, port: Number(port) };
}

/** The secret in a variable, or in the file that its `_FILE` names. Never a flag's value, which others can read. */
export function secretIn(variable: string): string | undefined {
  const { [variable]: given, [`${variable}_FILE`]: file } = process.env;
  if (given && file) throw new UsageError(`set ${variable} or ${variable}_FILE, not both`);
  try {
    return file ? readFileSync(file, 'utf8') : given || undefined;
  } catch (error) {
    throw new UsageError(`cannot read the file that ${variable}_FILE names (${codeOf(error)})`);
  }
}

/** The proxy's config, as `--config` names it to read or `--out` to write. */
export function required(flag: 'config' | 'out', value: string | undefined): string {
  if (value) return value;
  const wayOut = flag === 'config' ? ', or make one with "agentrt-proxy init"' : '';
  throw new UsageError(`name the config with --${flag} FILE${wayOut}`);
}

/** Hosts start a server in any folder, so the default goes by the config's. */
export function databaseFor(config: string, given: string | undefined): string {
  const named = given || process.env['AGENTRT_DB'];
  if (named === ':memory:') throw new UsageError('nobody could approve a call in :memory:, so name a file');
  if (named?.includes('://')) return named;
  return named ? resolve(named) : resolve(dirname(config), '.agentrt/runs.db');
}

const MIN_METRICS_TOKEN_LENGTH = 16;

/** What opens `/metrics`. Undefined if nothing does. */
export function metricsToken(): string | undefined {
  const token = secretIn('AGENTRT_METRICS_TOKEN')?.trim();
  if (token === undefined || (token.length >= MIN_METRICS_TOKEN_LENGTH && /^[!-~]+$/.test(token))) return token;
  const rule = `${MIN_METRICS_TOKEN_LENGTH} or more ASCII characters with no space`;
  throw new UsageError(`AGENTRT_METRICS_TOKEN must be ${rule}; make one with openssl rand -hex 16`);
}
