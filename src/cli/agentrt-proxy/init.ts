import { realpathSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { sanitize, withUnseenEscaped } from '../../core/index.ts';
import type { ProxyConfig, Target } from '../../integrations/proxy/index.ts';
import { answeredAbout, formatTable, notify, parseArguments, print, UsageError, type Flags } from '../shared/index.ts';
import { databaseFor, required } from '../shared/serving.ts';
import { HELP, loadProxy, log } from './common.ts';

const FLAGS = {
  out: 'text',
  from: 'text',
  host: 'text',
  url: 'text',
  name: 'text',
  db: 'text',
  env: 'list',
  header: 'list',
} as const;

/** Undefined when the servers come from a file. */
function targetOf(
  { from, url, name, env, header }: Flags<typeof FLAGS>,
  [command, ...args]: string[],
): Target | undefined {
  if ([from, url, command].filter((given) => given !== undefined).length !== 1) {
    throw new UsageError("give one of: a server's command after --, --url URL, or --from FILE");
  }
  if (env && command === undefined) throw new UsageError('--env goes with a command');
  if (header && url === undefined) throw new UsageError('--header goes with --url');
  if (url !== undefined && !/^(https?:\/\/[^/]|\$\{)/i.test(url)) {
    throw new UsageError('--url takes a whole URL, such as http://localhost:3000/mcp');
  }
  if (name !== undefined && from !== undefined) throw new UsageError('--name goes with a command or --url');
  if (name !== undefined && !/^[\w.-]{1,64}$/.test(name))
    throw new UsageError('--name takes letters, digits and _ . -');
  if (command !== undefined) {
    const variables = (env ?? []).map((text): [string, string] => {
      const [, variable, value] = /^(\w+)(?:=(.*))?$/s.exec(text) ?? [];
      if (!variable) throw new UsageError('--env takes NAME or NAME=VALUE');
      return [variable, value ?? `\${${variable}}`];
    });
    return { command, args, env: Object.fromEntries(variables), cwd: '.' };
  }
  const headers = (header ?? []).map((text): [string, string] => {
    const [, field, value = ''] = /^([\w-]+):\s*(.*)$/.exec(text) ?? [];
    if (!field) throw new UsageError("--header takes 'NAME: VALUE'");
    return [field, value];
  });
  return url === undefined ? undefined : { url, headers: Object.fromEntries(headers) };
}

/** A server that can write the config or the database can let itself do anything. */
function warnOfReach({ servers }: ProxyConfig, files: readonly string[]): void {
  for (const { name, target, folder } of servers) {
    const given =
      'args' in target ? target.args.filter(Boolean).map((word) => join(resolve(folder, target.cwd, word), sep)) : [];
    for (const file of files.filter((path) => given.some((root) => path.startsWith(root)))) {
      log(`warning: ${file} is in a folder that ${name} is given; move it out of the server's reach`);
    }
  }
}

export async function init(argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, FLAGS, { stopAtWord: true });
  if (answeredAbout(flags, HELP)) return 0;
  const file = resolve(required('out', flags.out));
  const target = targetOf(flags, words);
  const db = databaseFor(file, flags.db);

  const { endpointFor, hostNamed, hostOf, HOSTS, initConfig, proxyEntry, serversIn } = await loadProxy();
  const { from = '' } = flags;
  const host = hostNamed(flags.host ?? from) ?? (flags.host === undefined ? hostOf(from) : undefined);
  if (flags.host !== undefined && !host) throw new UsageError(`--host takes one of ${HOSTS.join(', ')}`);
  const config = await initConfig(file, target ? [endpointFor(target, flags.name)] : serversIn(from, log), log, host);
  const rows = config.servers.flatMap(({ name, prefix, tools }) =>
    [...tools.values()].map((tool) => [
      name,
      prefix + tool.name,
      tool.effect,
      tool.access === 'hidden' ? 'hidden' : tool.effect === 'read_only' ? 'runs' : 'waits',
    ]),
  );
  notify(formatTable([['SERVER', 'TOOL', 'PROPOSED EFFECT', 'A CALL'], ...rows]));
  warnOfReach(config, [file, db]);
  const args = [realpathSync(process.argv[1] ?? ''), '--config', file, '--db', db];
  const { text, place, advice } = proxyEntry(host, config, process.execPath, args);
  notify(
    `\nWrote ${sanitize(file)}. Review its effects, then put this in ${place} in place of the servers' own entries:`,
  );
  print(withUnseenEscaped(text));
  if (advice) notify(advice);
  return 0;
}
