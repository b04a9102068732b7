import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { codeOf, messageOf, sanitize } from '../../core/index.ts';
import { keepSweeping } from '../../operator/index.ts';
import { readApprovers } from '../../permissions/approvers/index.ts';
import { approversPath, nearestProject } from '../../project/index.ts';
import { whileUnchanged, type Store } from '../../store/index.ts';
import { openInBrowser } from '../shared/browser.ts';
import { notify, print, UsageError } from '../shared/index.ts';
import { defaultName } from '../shared/signer.ts';
import { metricsToken, parseAddress, secretIn, untilStopped } from '../shared/serving.ts';
import { command, noWords } from './command.ts';

const DEFAULT_PORT = '7790';
const LOCALHOST = ['localhost', '127.0.0.1', '::1'];

function originOf(typed: string): string {
  const text = typed.includes('://') ? typed : `https://${typed}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' || url.href !== `${url.origin}/`) {
    throw new UsageError('-origin takes an HTTPS address with no path, such as https://gate.example.com');
  }
  if (isIP(url.hostname.replace(/[[\]]/g, '')))
    throw new UsageError('-origin needs a name, since a passkey cannot belong to an IP address');
  return url.origin;
}

/** Checks the values of `-notify`, and gives what serves them. That also sweeps. */
async function notifierFor(
  texts: readonly string[],
  approvers: string | undefined,
): Promise<(store: Store, origin: string, signal: AbortSignal) => Promise<void>> {
  const { keepNotifying, parseTargets } = await import('../../notify/index.ts');
  const targets = await parseTargets(texts, { approvers, secretIn }).catch((error: unknown) => {
    throw codeOf(error) === 'invalid_argument' ? new UsageError(messageOf(error)) : error;
  });
  const report = (text: string): void => notify(sanitize(text));
  return (store, origin, signal) => keepNotifying(store, { targets, origin, signal, report });
}

export const web = command({
  flags: { listen: 'text', origin: 'text', approvers: 'text', open: 'switch', notify: 'list' },
  writes: true,
  async prepare({ listen = DEFAULT_PORT, approvers = process.env['AGENTRT_APPROVERS'] || undefined, ...flags }, words) {
    noWords(words);
    const { host: named = 'localhost', port } = parseAddress(listen);
    const host = LOCALHOST.includes(named.toLowerCase()) ? undefined : named;
    const origin = flags.origin === undefined ? undefined : originOf(flags.origin);
    if (host !== undefined && origin === undefined) {
      throw new UsageError(`to listen on ${host}, put an HTTPS proxy in front, and name its address with -origin`);
    }
    const { agentsDir } = nearestProject();
    const approversFile = (): string | undefined =>
      approvers === undefined ? approversPath(agentsDir) : resolve(approvers);
    const settings = { host, port, origin, approversFile, metricsToken: metricsToken() };
    const notifier = flags.notify && (await notifierFor(flags.notify, approversFile()));

    return async ({ store, json }) => {
      const file = approversFile();
      if (file !== undefined) readApprovers(file);
      const stopped = untilStopped();
      const { serveInbox } = await import('../../web/index.ts');
      const server = await serveInbox(store, { ...settings, guestName: defaultName() });

      function printLinks(): void {
        const links = server.newLinks();
        print(json ? JSON.stringify({ origin: server.origin, links }) : links.map((link) => `  ${link}`).join('\n'));
      }
      if (!json)
        print(sanitize(`The inbox of ${store.location} is open. A link signs one browser in, within the hour:`));
      printLinks();
      const terminal = process.stdin.isTTY
        ? createInterface({ input: process.stdin }).on('line', printLinks)
        : undefined;
      if (terminal) notify('Press Enter for another link, and Ctrl-C to stop.');
      if (flags.open) openInBrowser(server.newLinks()[0] ?? '');
      try {
        await whileUnchanged(store, (changed) => {
          const signal = AbortSignal.any([stopped, changed]);
          return notifier ? notifier(store, server.origin, signal) : keepSweeping(store, signal);
        });
      } finally {
        terminal?.close();
        await server.close();
      }
    };
  },
});
