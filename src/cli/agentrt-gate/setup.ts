// The commands that write the config.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { AgentrtError, sanitize, shellWord } from '../../core/index.ts';
import { rewriteFile } from '../../disk/index.ts';
import { readConfigText } from '../../permissions/index.ts';
import { addClient, removeClient, STARTER_CONFIG } from '../../service/index.ts';
import { answeredAbout, notify, notOneOf, parseArguments, print, UsageError } from '../shared/index.ts';
import { DEFAULT_CONFIG, HELP } from './help.ts';

export function init(argv: string[]): void {
  // agentrt-proxy init calls the file --out.
  const { flags, words } = parseArguments(argv, { config: 'text', out: 'text' });
  if (answeredAbout(flags, HELP)) return;
  if (words.length > 0) throw new UsageError(`unexpected argument "${words[0]}"`);
  const file = flags.config ?? flags.out ?? DEFAULT_CONFIG;
  if (existsSync(file))
    throw new AgentrtError('invalid_argument', `${file} is there already; edit it, or name another with --config`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, STARTER_CONFIG, { flag: 'wx' });
  const named = file === DEFAULT_CONFIG ? '' : ` --config ${shellWord(file)}`;
  print(sanitize(`Wrote ${file}. Put your tools and rules in it, then:`));
  print(sanitize(`  agentrt-gate client add NAME${named}`));
  print(sanitize(`  agentrt-gate${named}`));
}

/** The config that was named, or else the usual one, which a newcomer may not have made yet. */
export function existingConfig(named: string | undefined): string {
  if (named !== undefined || existsSync(DEFAULT_CONFIG)) return named ?? DEFAULT_CONFIG;
  const wayOut = 'make one with "agentrt-gate init", or name another with --config';
  throw new AgentrtError('invalid_config', `there is no ${DEFAULT_CONFIG} in this folder; ${wayOut}`);
}

export function client(argv: string[]): void {
  const { flags, words } = parseArguments(argv, { config: 'text', tool: 'list', another: 'switch' });
  if (answeredAbout(flags, HELP)) return;
  const [verb, name, extra] = words;
  if (verb !== 'add' && verb !== 'remove') throw notOneOf(['add', 'remove'], verb);
  if (name === undefined) throw new UsageError(`name the client to ${verb}`);
  if (extra !== undefined) throw new UsageError(`unexpected argument "${extra}"`);
  if (verb === 'remove' && (flags.tool || flags.another))
    throw new UsageError('--tool and --another go only with client add');
  const file = existingConfig(flags.config);
  if (verb === 'remove') {
    rewriteFile(file, removeClient(readConfigText(file), file, name));
    return notify(
      sanitize(`Removed ${name} from ${file}. A gate that is running takes its token until it is restarted.`),
    );
  }
  const tools = flags.tool?.flatMap((list) => list.trim().split(/\s*,\s*/));
  const { text, token } = addClient(readConfigText(file), file, { name, tools, another: flags.another ?? false });
  rewriteFile(file, text);
  notify(
    sanitize(`This is the token of ${name}, shown only now. ${file} has its hash; restart any gate that is running.`),
  );
  print(token);
}
