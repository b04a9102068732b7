import { createInterface } from 'node:readline';
import { isatty } from 'node:tty';
import { AgentrtError, hashOf } from '../../core/index.ts';
import { answeredAbout, parseArguments, print, UsageError } from '../shared/index.ts';
import { required } from '../shared/serving.ts';
import { HELP, loadProxy, log } from './common.ts';

async function confirmed(): Promise<boolean> {
  if (!isatty(0)) return false;
  process.stderr.write('Accept these? [y/N] ');
  for await (const line of createInterface({ input: process.stdin, terminal: false })) {
    process.stdin.destroy();
    return /^y(es)?$/i.test(line.trim());
  }
  return false;
}

export async function pin(argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, { config: 'text', accept: 'text', yes: 'switch' });
  if (answeredAbout(flags, HELP)) return 0;
  const file = required('config', flags.config);
  if (flags.yes && flags.accept !== undefined) throw new UsageError('pass either --accept or --yes');

  const { acceptDrift, describeDrift, findDrift } = await loadProxy();
  const { drift, unreached } = await findDrift(file, log);
  const named = (word: string): typeof drift => {
    const found = drift.filter(({ server, listing }) => word === listing.name || word === `${server}/${listing.name}`);
    if (found.length === 0)
      throw new AgentrtError('no_drift', `no new or changed tool is named ${word}; name none to see them all`);
    return found;
  };
  const chosen = words.length > 0 ? [...new Set(words.flatMap(named))] : drift;
  if (chosen.length === 0) {
    print(unreached > 0 ? 'no tool has changed on the servers that answered' : 'every tool matches its pin');
    return unreached > 0 ? 1 : 0;
  }

  print(chosen.map(describeDrift).join('\n'));
  const shown = hashOf(chosen.map(({ server, listing, effect }) => [server, listing, effect])).slice(0, 32);
  if (flags.accept !== undefined && flags.accept !== shown) {
    throw new AgentrtError(
      'tools_changed',
      `these are not the tools that were shown; read them, then pass --accept ${shown}`,
    );
  }
  if (!flags.yes && flags.accept === undefined && !(await confirmed())) {
    throw new AgentrtError(
      'declined',
      `nothing was accepted; to accept exactly these, run this again with --accept ${shown}`,
    );
  }
  acceptDrift(file, chosen);
  print(`accepted ${chosen.length}; restart the host's proxy to offer them`);
  return unreached > 0 ? 1 : 0;
}
