// Not behind index.ts: it brings in the runtime, which most commands must not load.
import { openHost, type Host, type Shutdown } from '../../agents/index.ts';
import { sanitize } from '../../core/index.ts';
import { keepSweeping } from '../../operator/index.ts';
import { whileUnchanged } from '../../store/index.ts';
import { millisecondsOf } from './flags.ts';
import { followingProject, type Place } from './moved-project.ts';
import { notify, UsageError } from './program.ts';

const MIN_LEASE_MS = 1000;

interface ServerOptions extends Place {
  readonly flags: Partial<Record<'model' | 'stuck-after' | 'lease' | 'transport', string>>;
}

/** Runs a server in the foreground. SIGTERM drains it; SIGINT, SIGHUP or a second SIGTERM stops it at once. */
export async function runServer(
  { project, transport, flags }: ServerOptions,
  serve: (host: Host, shutdown: Shutdown) => Promise<void>,
): Promise<void> {
  const stuckAfter = flags['stuck-after'];
  const stuckAfterMs = stuckAfter === undefined ? undefined : millisecondsOf('--stuck-after', stuckAfter) || Infinity;
  const leaseTtlMs = flags.lease === undefined ? undefined : millisecondsOf('--lease', flags.lease);
  if (leaseTtlMs !== undefined && leaseTtlMs < MIN_LEASE_MS) throw new UsageError('--lease must be a second or more');
  const [drain, stop] = [new AbortController(), new AbortController()];
  process.on('SIGTERM', () => (drain.signal.aborted ? stop : drain).abort());
  for (const name of ['SIGINT', 'SIGHUP']) process.on(name, () => stop.abort());
  const settings = { model: flags.model, stuckAfterMs, leaseTtlMs };

  async function serveAt(place: Place, moved: AbortSignal): Promise<void> {
    const ended = new AbortController();
    const host = await openHost({
      ...place,
      ...settings,
      signal: AbortSignal.any([drain.signal, stop.signal, moved, ended.signal]),
      report: (agent, text, level) => notify(sanitize(`[${agent}] ${level === 'warning' ? 'warning: ' : ''}${text}`)),
    });
    const sweeping = keepSweeping(host.store, AbortSignal.any([drain.signal, ended.signal]));
    try {
      await whileUnchanged(host.store, (changed) =>
        serve(host, { drain: drain.signal, stop: AbortSignal.any([stop.signal, changed, moved]) }),
      );
    } finally {
      ended.abort();
      await sweeping;
      await host.close();
    }
  }
  await followingProject({ project, transport }, flags.transport, serveAt);
}
