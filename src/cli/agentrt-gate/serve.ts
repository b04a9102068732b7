import { sanitize } from '../../core/index.ts';
import { keepSweeping } from '../../operator/index.ts';
import { loadGateConfig, serveGate } from '../../service/index.ts';
import { openStore, whileUnchanged } from '../../store/index.ts';
import { answeredAbout, notify, parseArguments, print, UsageError } from '../shared/index.ts';
import { databaseFor, metricsToken, parseAddress, untilStopped } from '../shared/serving.ts';
import { DEFAULT_CONFIG, DEFAULT_PORT, HELP } from './help.ts';

const log = (line: string): void => notify(`agentrt-gate: ${sanitize(line)}`);

export async function serve(argv: string[]): Promise<void> {
  const { flags, words } = parseArguments(argv, { config: 'text', listen: 'text', db: 'text' });
  if (answeredAbout(words[0] === 'help' ? { help: true } : flags, HELP)) return;
  if (words.length > 0)
    throw new UsageError(`unexpected argument "${words[0]}"; init or client comes first, if at all`);
  const file = flags.config ?? DEFAULT_CONFIG;
  const { host = '127.0.0.1', port } = parseAddress(flags.listen ?? DEFAULT_PORT);
  const settings = { host, port, log, metricsToken: metricsToken(), config: loadGateConfig(file) };
  if (settings.config.clients.length === 0)
    log(`warning: ${file} has no client yet; add one with agentrt-gate client add NAME`);
  if (!/^(localhost|127(\.\d+){3}|::1)$/i.test(host))
    log(`warning: tokens reach ${host} unencrypted, so put an HTTPS proxy in front`);

  const stopped = untilStopped();
  const store = await openStore(databaseFor(file, flags.db));
  try {
    const server = await serveGate({ ...settings, store });
    print(sanitize(`agentrt-gate listens on ${server.url} and records in ${store.location}`));
    try {
      await whileUnchanged(store, (changed) => keepSweeping(store, AbortSignal.any([stopped, changed])));
    } finally {
      await server.drain();
    }
  } finally {
    await store.close();
  }
}
