#!/usr/bin/env node
import { answeredAbout, notOneOf, parseArguments, runProgram, UsageError } from '../shared/index.ts';
import { databaseFor, required } from '../shared/serving.ts';
import { HELP, loadProxy, log } from './common.ts';
import { init } from './init.ts';
import { login } from './login.ts';
import { pin } from './pin.ts';

async function serve(argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, { config: 'text', db: 'text', hold: 'count' });
  if (answeredAbout(flags, HELP, words)) return 0;
  if (words.length > 0) throw notOneOf(['init', 'pin', 'login', 'logout'], words[0]);
  const file = required('config', flags.config);
  const db = databaseFor(file, flags.db);

  const [{ loadConfig, readReviewed, serveProxy }, { openStore, whileUnchanged }] = await Promise.all([
    loadProxy(),
    import('../../store/index.ts'),
  ]);
  const config = loadConfig(file);
  const reviewed = readReviewed(file);
  const store = await openStore(db);
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort());
  // A host that has closed the pipe must not end the process before the outcomes under way are recorded.
  process.stdout.removeAllListeners('error');
  try {
    const holdMs = (flags.hold ?? 45) * 1000;
    await whileUnchanged(store, (changed) =>
      serveProxy({ config, reviewed, store, holdMs, log, signal: AbortSignal.any([stop.signal, changed]) }),
    );
  } finally {
    await store.close();
    // A server's own children can keep its pipes, and so this process, open.
    setTimeout(() => process.exit(), 1000).unref();
  }
  return 0;
}

void runProgram({
  name: 'agentrt-proxy',
  main(argv) {
    const [verb, ...rest] = argv;
    if (verb === 'login' || verb === 'logout') return login(verb, rest);
    return verb === 'init' ? init(rest) : verb === 'pin' ? pin(rest) : serve(argv);
  },
  exitCodeFor: (error) => (error instanceof UsageError ? 2 : 1),
});
