// One client's gate. Nothing here remembers a call: the database is all that replicas share.
import { AgentrtError, codeOf, isObject } from '../core/index.ts';
import { decideByRules, rulesFor } from '../permissions/rules/index.ts';
import { MAX_WAIT_MS, type RemoteOutcome } from '../remote/index.ts';
import {
  CallLog,
  checkReport,
  gatePermitOf,
  invalid,
  noSuchPermit,
  Permits,
  rawArguments,
  reportOfError,
  type CallTarget,
  type GateWait,
  type PeekOutcome,
  type PermitReport,
} from '../runtime/index.ts';
import type { Store } from '../store/index.ts';
import { ownerOf, type ClientConfig, type GateConfig } from './config.ts';
import { rateLimiter } from './rate.ts';
import type { Requests, Route } from './requests.ts';

/** What a request brings besides its body. */
export interface Exchange {
  readonly traceparent: string | undefined;
  /** Calls `stop` once the client has gone or the server drains, until the function that it returns is called. */
  readonly onEnd: (stop: () => void) => () => void;
}

type Call = Requests['begin'];
type Answers = { [Name in Route]: (request: Requests[Name], exchange: Exchange) => Promise<object> };

/** A context that is no object has no place for it, and the caller's own `traceparent` comes first. */
function withTraceparent(context: unknown, traceparent: string | undefined): unknown {
  const given = context ?? {};
  return traceparent !== undefined && isObject(given) ? { traceparent, ...given } : context;
}

/** Another client's permit is, for this one, a permit that does not exist. */
function hidingOthers(error: unknown): never {
  if (codeOf(error) !== 'wrong_owner') throw error;
  throw noSuchPermit();
}

export class ClientGate implements Answers {
  readonly #config: GateConfig;
  readonly #owner: string;
  readonly #permits: Permits;
  readonly #log: CallLog;
  readonly #mayAsk: () => boolean;
  readonly #mayTell: () => boolean;
  #waiting = 0;
  #asking: Promise<unknown> = Promise.resolve();

  constructor(store: Store, config: GateConfig, client: ClientConfig, manifestSha256: string) {
    const { rules, limits, approvers, quotas } = config;
    this.#config = config;
    this.#owner = ownerOf(client);
    this.#log = new CallLog(store, this.#owner);
    this.#mayAsk = rateLimiter(quotas.maxRequestsPerSecond);
    this.#mayTell = rateLimiter(quotas.maxRequestsPerSecond);
    this.#permits = new Permits({
      store,
      name: this.#owner,
      tools: client.tools,
      policy: ({ tool: { name: tool, effect }, args }) => decideByRules(rules, { tool, effect, args }),
      declaredCaps: new Map(client.tools.map(({ name }) => [name, rulesFor(rules, name).caps])),
      limits,
      approvers,
      manifestSha256,
    });
  }

  /** Renewals and reports are counted apart, so that a flood of new calls cannot put running ones in doubt. */
  countRequest(route: Route): void {
    if (route === 'renew' || route === 'report' ? this.#mayTell() : this.#mayAsk()) return;
    const { maxRequestsPerSecond } = this.#config.quotas;
    throw new AgentrtError(
      'rate_limited',
      `this client is past its ${maxRequestsPerSecond} requests a second; send it again soon`,
    );
  }

  begin(call: Call, exchange: Exchange): Promise<RemoteOutcome> {
    const ttlMs = call.ttl_ms ?? this.#permits.runtime.leaseTtlMs;
    const taker = { kind: 'elsewhere', ttlMs, nonce: call.nonce ?? undefined } as const;
    return this.#advance(call, exchange, async (target, waiting): Promise<RemoteOutcome> => {
      const begun = await this.#permits.begin(target, taker, waiting);
      if (begun.status !== 'permitted') return begun;
      const { tool, context, attempt } = begun.permit;
      const permit = {
        ...gatePermitOf(begun),
        tool: tool.name,
        context,
        attempt: attempt.attempt,
        amended: Boolean(begun.state.step?.amended),
        ttlMs,
      };
      return { status: 'permitted', runId: begun.runId, permit };
    });
  }

  peek(call: Call, exchange: Exchange): Promise<PeekOutcome> {
    return this.#advance(call, exchange, (target, waiting) => this.#permits.peek(target, waiting));
  }

  async renew({ token }: Requests['renew']): Promise<{ expiresAt: string }> {
    return { expiresAt: new Date(await this.#permits.renew(token).catch(hidingOthers)).toISOString() };
  }

  report({ token, status, result, message }: Requests['report']): Promise<PeekOutcome> {
    const isUntold = status === 'done' && (result ?? null) === null && typeof message === 'string';
    const report = isUntold ? reportOfError('done', message) : checkReport({ status, result, message } as PermitReport);
    return this.#permits.reportByToken(token, report).catch(hidingOthers);
  }

  async wait({ run_id: runId, wait_ms: waitMs }: Requests['wait'], exchange: Exchange): Promise<{ ready: boolean }> {
    await this.#requireOwn(runId);
    const wait = ({ waitMs: timeoutMs, signal }: GateWait): Promise<boolean> =>
      this.#permits.wait(runId, { timeoutMs, signal });
    return { ready: await (waitMs ? this.#longPoll(waitMs, exchange, wait) : wait({ waitMs: 0 })) };
  }

  async find({ key, scope }: Requests['find']): Promise<{ runId: string | null; wasAsked: boolean }> {
    const call = await this.#log.byKey(this.#scopeOf(scope), key);
    return { runId: call?.runId ?? null, wasAsked: call?.wasAsked ?? false };
  }

  /** A client's name has no slash, so no two clients can name one scope. */
  #scopeOf(scope: string | null | undefined): string {
    return `${this.#owner}/${scope ?? ''}`;
  }

  async #requireOwn(runId: string): Promise<void> {
    if ((await this.#log.byId(runId))?.runId === runId) return;
    throw new AgentrtError('run_not_found', `this client has no run ${runId}`);
  }

  async #advance<Outcome extends PeekOutcome>(
    call: Call,
    exchange: Exchange,
    send: (target: CallTarget, waiting?: GateWait) => Promise<Outcome>,
  ): Promise<Outcome> {
    const target = await this.#targetOf(call, exchange);
    // With no signal, so that a server which drains still finishes what needs no wait.
    const first = await ((await this.#mayNeedPerson(call)) ? this.#ifRoom(call, () => send(target)) : send(target));
    if (!call.wait_ms || (first.status !== 'pending' && first.status !== 'running')) return first;
    return this.#longPoll(call.wait_ms, exchange, (waiting) => send(target, waiting)).catch((error: unknown) => {
      if (codeOf(error) === 'stopped') return first;
      throw error;
    });
  }

  async #targetOf(call: Call, { traceparent }: Exchange): Promise<CallTarget> {
    const { run_id: runId, key, scope, tool, args, context } = call;
    if (runId) {
      if ((key ?? scope ?? tool ?? args ?? call.args_problem ?? (call.needs_approval || null)) !== null) {
        throw invalid('run_id names the whole call; leave out key, scope, tool, args and needs_approval');
      }
      await this.#requireOwn(runId);
      return { runId };
    }
    if (typeof key !== 'string' || typeof tool !== 'string') throw invalid('a call needs key and tool, or else run_id');
    return {
      key,
      scope: this.#scopeOf(scope),
      tool,
      args: args ?? undefined,
      context: withTraceparent(context, traceparent),
      needsApproval: () => call.needs_approval,
      argsProblem: call.args_problem?.toWellFormed(),
    };
  }

  /** Only for the limit on waiting calls. The verdict that counts is the gate's own. */
  async #mayNeedPerson({ tool: name, args, needs_approval: needsApproval }: Call): Promise<boolean> {
    const tool = this.#permits.runtime.tools.get(name ?? '');
    const raw = rawArguments(args ?? undefined);
    const parsed = tool && 'value' in raw ? await tool.parse(raw.value) : undefined;
    if (!tool || !parsed || 'problem' in parsed) return false;
    const { outcome } = decideByRules(this.#config.rules, {
      tool: tool.name,
      effect: tool.definition.effect,
      args: parsed.args,
    });
    return outcome === 'require_approval' || (outcome === 'allow' && needsApproval === true);
  }

  /** New calls go one at a time, or a burst of them would all count the same few approvals. */
  async #ifRoom<Outcome>({ key, scope }: Call, send: () => Promise<Outcome>): Promise<Outcome> {
    if (await this.#log.byKey(this.#scopeOf(scope), key ?? '')) return send();
    const sent = this.#asking.then(async () => {
      const pending = await this.#log.pendingCount();
      const hasRoom =
        pending < this.#config.quotas.maxPending || (await this.#log.byKey(this.#scopeOf(scope), key ?? ''));
      if (hasRoom) return send();
      const message = `${pending} calls of this client already wait for approval; send this one again once some are decided`;
      throw new AgentrtError('too_many_pending', message);
    });
    this.#asking = sent.catch(() => {});
    return sent;
  }

  async #longPoll<Result>(
    waitMs: number,
    { onEnd }: Exchange,
    wait: (waiting: GateWait) => Promise<Result>,
  ): Promise<Result> {
    const { maxWaiting } = this.#config.quotas;
    if (this.#waiting >= maxWaiting) {
      throw new AgentrtError(
        'too_many_waiting',
        `this client has ${maxWaiting} requests waiting already; send it again soon`,
      );
    }
    const ended = new AbortController();
    const stopListening = onEnd(() => ended.abort());
    this.#waiting++;
    try {
      return await wait({ waitMs: Math.min(waitMs, MAX_WAIT_MS), signal: ended.signal });
    } finally {
      this.#waiting--;
      stopListening();
    }
  }
}
