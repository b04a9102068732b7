import { sanitize } from '../../core/index.ts';
import { keepSweeping } from '../../operator/index.ts';
import { loadGateConfig, serveGate } from '../../service/index.ts';
import { openStore, whileUnchanged } from '../../store/index.ts';
import { answeredAbout, notify, notOneOf, parseArguments, print } from '../shared/index.ts';
import { databaseFor, metricsToken, parseAddress, untilStopped } from '../shared/serving.ts';
import { DEFAULT_PORT, HELP } from './help.ts';
import { existingConfig } from './setup.ts';

const log = (line: string): void => notify(`agentrt-gate: ${sanitize(line)}`);

export async function serve(argv: string[]): Promise<void> {
  const { flags, words } = parseArguments(argv, { config: 'text', listen: 'text', db: 'text' });
  if (answeredAbout(flags, HELP, words)) return;
  if (words.length > 0) throw notOneOf(['init', 'client'], words[0]);
  const file = existingConfig(flags.config);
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
