// agentrt-gate as the library's `Gate`.
import { isObject, MAX_TIMER_MS } from '../core/index.ts';
import {
  CALL_MEMBERS,
  checkKeys,
  checkMembers,
  checkReport,
  invalid,
  noCode,
  refuseMisspelt,
  toolsByName,
  type Gate,
  type Tool,
} from '../runtime/index.ts';
import { Link } from './link.ts';
import { lacksTool, RemotePermits, type RemoteSettings } from './permits.ts';

export interface ConnectOptions {
  /** Where agentrt-gate listens. With a list of its replicas, or text with commas between them, the next is tried when one fails. */
  readonly url: string | URL | readonly (string | URL)[];
  /** What `agentrt-gate client add` printed. */
  readonly token: string;
  /** The code that `call` runs. Their effects and rules are those in the gate's config, whatever these say. */
  readonly tools?: readonly Tool[];
  /** For how long a request that gets no answer is sent again; a report, four times as long. 15 seconds by default. */
  readonly retryMs?: number;
  /** How long a permit lasts unless it is renewed. 30 seconds by default. */
  readonly leaseTtlMs?: number;
}

const connections = new WeakMap<Gate, RemoteSettings>();

/** The permits of a gate that `connectGate` made, for an adapter that brings its own tools. */
export function permitsBehind(gate: Gate, tools: readonly Tool[]): RemotePermits {
  const settings = connections.get(gate);
  if (!settings) throw invalid('gate must be what connectGate returned; for a gate in this process, give store');
  return new RemotePermits({ ...settings, tools: toolsByName(tools) });
}

/** Makes no request yet. Whatever the gate does not permit does not run, and so nothing does while it cannot be reached. */
export function connectGate(options: ConnectOptions): Gate {
  if (!isObject(options)) throw invalid('connectGate takes an object with url, token and tools');
  checkKeys(options, ['url', 'token', 'tools', 'retryMs', 'leaseTtlMs']);
  const { retryMs = 15_000, leaseTtlMs } = options;
  if (typeof retryMs !== 'number' || !(retryMs >= 0)) throw invalid('retryMs must be a number from 0');
  if (leaseTtlMs !== undefined && !(Number.isInteger(leaseTtlMs) && leaseTtlMs >= 1 && leaseTtlMs <= MAX_TIMER_MS)) {
    throw invalid(`leaseTtlMs must be a whole number from 1 to ${MAX_TIMER_MS}`);
  }
  const tools = toolsByName(options.tools ?? []);
  const permits = new RemotePermits({ link: new Link(options.url, options.token), tools, retryMs, leaseTtlMs });

  const gate: Gate = {
    async call(call) {
      checkMembers(call, CALL_MEMBERS);
      const tool = tools.get(call.tool);
      if (tool && !tool.code) throw noCode(call.tool);
      if (tool) return (await permits.perform(call, call)).outcome;
      // A model may have made the name up, which is for the gate to refuse and record.
      const outcome = await permits.peek(call, call);
      if (outcome.status === 'permitted') throw lacksTool(call.tool);
      return outcome;
    },

    async resume(runId, waiting = {}) {
      refuseMisspelt(waiting, ['waitMs', 'signal']);
      return (await permits.perform({ runId }, { waitMs: waiting.waitMs, signal: waiting.signal })).outcome;
    },

    wait: (runId, waiting) => permits.wait(runId, waiting),

    async begin(call) {
      checkMembers(call, [...CALL_MEMBERS, 'ttlMs']);
      const begun = await permits.begin(call, call, call.ttlMs);
      if (begun.status !== 'permitted') return begun;
      const { token, args, idempotencyKey, capability, expiresAt } = begun.permit;
      return { ...begun, permit: { token, args, idempotencyKey, capability, expiresAt } };
    },

    async peek(call) {
      checkMembers(call, [...CALL_MEMBERS, 'ttlMs']);
      return permits.peek(call, call);
    },

    async renew(token, ...more: unknown[]) {
      if (isObject(more[0])) throw invalid('renew takes only the token; a permit keeps the ttlMs that it began with');
      return permits.renew(token);
    },

    report: async (token, report) => permits.report(token, checkReport(report)),
  };
  connections.set(gate, permits.settings);
  return gate;
}
