// One server behind the gate. Nothing here remembers a call: the database is all that proxy processes share.
import {
  codeOf,
  ABORTED,
  isFinished,
  messageOf,
  toJson,
  raceAbort,
  type JsonObject,
  type PolicyDecision,
  type ToolContext,
} from '../../core/index.ts';
import { cancel } from '../../operator/index.ts';
import { createGate, type Gate, type GateOutcome, type Tool } from '../../runtime/index.ts';
import type { LoadedRun, Store } from '../../store/index.ts';
import { answerFor, recordOf } from './answers.ts';
import type { Caller } from './caller.ts';
import {
  declareTool,
  ownerOf,
  Upstream,
  verdictOn,
  type Offer,
  type Offers,
  type ProxyConfig,
  type ServerConfig,
  type ServerReply,
  type ToolConfig,
} from '../../mcp/index.ts';
import { Keys, type Slot } from './keys.ts';

export interface Setting {
  readonly store: Store;
  readonly config: ProxyConfig;
  readonly manifestSha256: string;
  /** The config's, with its variables filled in. */
  readonly salt: string;
  readonly holdMs: number;
  readonly log: (line: string) => void;
  readonly onListed: () => void;
  /** The proxy does not close before such work has settled. */
  readonly track: <Result>(work: Promise<Result>) => Promise<Result>;
}

/** One request's dealings with one tool. */
interface Exchange {
  readonly tool: ToolConfig;
  readonly caller: Caller;
  readonly holdUntil: number;
  reply?: ServerReply;
}

function isStorable(args: JsonObject): boolean {
  try {
    toJson(args, 'args');
    return true;
  } catch {
    return false;
  }
}

export class GatedServer {
  readonly server: ServerConfig;
  readonly owner: string;
  readonly upstream: Upstream;
  readonly #setting: Setting;
  readonly #keys: Keys;
  readonly #declared = new Map<ToolConfig, Tool>();
  #asking: Promise<unknown> = Promise.resolve();

  constructor(server: ServerConfig, setting: Setting) {
    this.server = server;
    this.owner = ownerOf(server);
    this.#setting = setting;
    this.#keys = new Keys(setting.store, this.owner, setting.salt);
    this.upstream = new Upstream(server, {
      log: setting.log,
      onListed: (offers) => this.#voidApprovals(offers).then(setting.onListed),
    });
  }

  async call(tool: ToolConfig, args: JsonObject, caller: Caller): Promise<ServerReply> {
    const { store, config } = this.#setting;
    const exchange = this.#exchange(tool, caller);
    const { key, joins }: Slot =
      tool.effect !== 'read_only' && isStorable(args)
        ? await this.#keys.slotFor(this.#declaration(tool).definition, args, tool.replayMs)
        : { key: store.newId() };
    if (joins) return this.#answer(exchange, await this.#carryOn(exchange, joins));

    const offer = await this.#offer(tool, false);
    const begin = (refusal?: string): Promise<GateOutcome> =>
      this.#gate(exchange, offer, refusal).call({
        key,
        scope: this.owner,
        tool: tool.name,
        args,
        context: { server: this.server.name },
      });
    if (verdictOn(this.server, tool, args).outcome !== 'require_approval') return this.#answer(exchange, await begin());

    // One at a time, or a burst of calls would all count the same few approvals.
    const asked = this.#asking.then(async () => {
      const pending = await store.read.approvalCount({ waitingFor: this.owner, pendingAt: store.clock.now() });
      const full = pending >= config.maxPending && !(await store.read.run(this.#keys.runIdOf(key)));
      return begin(
        full
          ? `${pending} calls to this server already wait for approval; ask the user to decide those first`
          : undefined,
      );
    });
    this.#asking = asked.catch(() => {});
    return this.#answer(exchange, await asked);
  }

  async resume(tool: ToolConfig, state: LoadedRun, caller: Caller): Promise<ServerReply> {
    const exchange = this.#exchange(tool, caller);
    return this.#answer(exchange, await this.#carryOn(exchange, state));
  }

  #exchange(tool: ToolConfig, caller: Caller): Exchange {
    const { store, holdMs } = this.#setting;
    return { tool, caller, holdUntil: store.clock.now() + holdMs };
  }

  #declaration(tool: ToolConfig): Tool {
    const declared = this.#declared.get(tool) ?? declareTool(this.server, tool);
    this.#declared.set(tool, declared);
    return declared;
  }

  /** Throws while the tool cannot be reached, before the gate is asked, so that no approval is spent on nothing. */
  async #offer({ name, access }: ToolConfig, fresh: boolean): Promise<Offer | undefined> {
    if (access !== 'open') return undefined;
    const offer = (await this.upstream.ready({ fresh })).offers.get(name);
    if (!offer) throw new Error(`the server ${this.server.name} does not list ${name} now`);
    return offer;
  }

  /** A gate keeps nothing of its own, so each request makes one whose tool knows who is asking. */
  #gate(exchange: Exchange, offer?: Offer, refusal?: string): Gate {
    const { store, config, manifestSha256 } = this.#setting;
    const declared = this.#declaration(exchange.tool);
    const reason = offer && 'problem' in offer ? `${declared.name} is blocked: ${offer.problem}` : refusal;
    const tool: Tool = {
      ...declared,
      async parse(raw) {
        const checked = offer && 'input' in offer ? await offer.input.parse(raw) : { value: raw };
        return 'problems' in checked ? { problem: checked.problems.join('; ') } : { args: raw as JsonObject };
      },
      execute: (args, context) => this.#execute(exchange, args, context),
    };
    const policy = ({ args }: { args: JsonObject }): PolicyDecision =>
      reason === undefined ? verdictOn(this.server, exchange.tool, args) : { outcome: 'deny', reason };
    return createGate({
      store,
      name: this.owner,
      tools: [tool],
      policy,
      limits: config.limits,
      manifestSha256,
      takeOverDead: true,
    });
  }

  // The host's signal goes to the server and not to the gate, which thus stays to record that the outcome is unknown.
  async #execute(exchange: Exchange, args: JsonObject, { signal }: ToolContext): Promise<string> {
    const { tool, caller } = exchange;
    const either = new AbortController();
    const cancelled = (): void => either.abort(new Error('the host cancelled the call'));
    signal.addEventListener('abort', () => either.abort(signal.reason));
    caller.signal.addEventListener('abort', cancelled);
    if (caller.signal.aborted) cancelled();
    try {
      exchange.reply = await this.upstream.send(tool.name, args, { signal: either.signal, onprogress: caller.relay });
      return recordOf(exchange.reply);
    } catch (error) {
      // Else the gate would try the read again, for nobody.
      throw tool.effect === 'read_only' && caller.signal.aborted ? new Error(messageOf(error)) : error;
    } finally {
      caller.signal.removeEventListener('abort', cancelled);
    }
  }

  /** Takes a stored run as far as it can go. The list is read anew first: a server need not announce a change. */
  async #carryOn(exchange: Exchange, { run, step }: LoadedRun): Promise<GateOutcome> {
    const offer = isFinished(run.status) ? undefined : await this.#offer(exchange.tool, true);
    // Asked for under another pin, it may be good for a process with a newer config: a denial would end it.
    if (offer && 'problem' in offer && step?.toolHash !== this.#declaration(exchange.tool).definition.hash) {
      throw new Error(`${exchange.tool.name} is blocked: ${offer.problem}`);
    }
    exchange.caller.signal.throwIfAborted();
    return this.#gate(exchange, offer).resume(run.id);
  }

  /** Holds the request for as long as the call waits and the host can be kept waiting. */
  async #answer(exchange: Exchange, first: GateOutcome): Promise<ServerReply> {
    const { store, track } = this.#setting;
    const { caller, holdUntil, tool } = exchange;
    const { runId } = first;
    const leftMs = (): number => holdUntil - store.clock.now();
    let outcome = first;
    // An unknown outcome is told at once: nobody is looking out for it.
    while (
      (outcome.status === 'running' || (outcome.status === 'pending' && !outcome.approval.interrupted)) &&
      leftMs() > 0
    ) {
      const waiting = this.#gate(exchange).wait(runId, { signal: caller.signal, timeoutMs: leftMs() });
      const what = outcome.status === 'pending' ? 'approval of' : 'the result of';
      if (!(await caller.during(waiting, `waiting for ${what} run ${runId}`))) break;
      // A call that is approved late goes on after the answer, so that the host's time-out cannot cut it short.
      const carrying = track(this.#carryOn(exchange, await store.load(runId)));
      const next = await raceAbort(carrying, { clock: store.clock, timeoutMs: leftMs() });
      outcome = next === ABORTED ? { runId, status: 'running' } : next;
    }
    const offer = this.upstream.offers.get(tool.name);
    const hasOutputSchema = offer && 'listing' in offer && 'outputSchema' in offer.listing;
    return answerFor(outcome, { db: store.location, reply: exchange.reply, hasOutputSchema });
  }

  /** Ends the runs that wait on a tool which is now blocked, but for those whose outcome someone must still find out. */
  async #voidApprovals(offers: Offers): Promise<void> {
    const { store } = this.#setting;
    const blocked = [...this.server.tools.values()].filter(
      ({ name, access }) => access === 'open' && 'problem' in (offers.get(name) ?? {}),
    );
    if (blocked.length === 0) return;
    // By hash, so as to spare what a process with a newer config has asked for.
    const hashes = new Set(blocked.map((tool) => this.#declaration(tool).definition.hash));
    const waiting = await store.read.approvals(
      { waitingFor: this.owner },
      { limit: Number.MAX_SAFE_INTEGER, offset: 0 },
    );
    for (const { run, step } of waiting) {
      if (step.doubt !== null || !hashes.has(step.toolHash ?? '')) continue;
      await cancel(store, {
        runId: run.id,
        by: 'agentrt-proxy',
        note: `the tool ${step.tool} changed while the call waited`,
      }).catch((error: unknown) => {
        if (codeOf(error) !== 'run_finished') throw error;
      });
    }
  }
}
