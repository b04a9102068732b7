// Not behind index.ts: it brings in the runtime, which most commands must not load.
import { openHost, type Host, type Shutdown } from '../../agents/index.ts';
import { sanitize } from '../../core/index.ts';
import { keepSweeping } from '../../operator/index.ts';
import type { Project } from '../../project/index.ts';
import { whileUnchanged } from '../../store/index.ts';
import type { Transport } from '../../transport/index.ts';
import { millisecondsOf } from './flags.ts';
import { notify, UsageError } from './program.ts';

const MIN_LEASE_MS = 1000;

interface ServerOptions {
  readonly project: Project;
  readonly transport: Transport;
  readonly flags: { readonly model?: string; readonly 'stuck-after'?: string; readonly lease?: string };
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
  const host = await openHost({
    project,
    transport,
    model: flags.model,
    stuckAfterMs,
    leaseTtlMs,
    signal: AbortSignal.any([drain.signal, stop.signal]),
    report: (agent, text, level) => notify(sanitize(`[${agent}] ${level === 'warning' ? 'warning: ' : ''}${text}`)),
  });
  const sweeping = keepSweeping(host.store, drain.signal);
  try {
    await whileUnchanged(host.store, (changed) =>
      serve(host, { drain: drain.signal, stop: AbortSignal.any([stop.signal, changed]) }),
    );
  } finally {
    drain.abort();
    await sweeping;
    await host.close();
  }
}
