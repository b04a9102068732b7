// One server behind the gate. Nothing here remembers a call: the database is all that proxy processes share.
import { randomUUID } from 'node:crypto';
import { ProtocolErrorCode } from '@modelcontextprotocol/server';
import {
  ABORTED,
  messageOf,
  raceAbort,
  systemClock,
  toJson,
  type JsonObject,
  type PolicyDecision,
  type PolicyRequest,
  type RunInfo,
  type ToolContext,
  type ToolDefinition,
} from '../../core/index.ts';
import {
  declareServerTool,
  errorIn,
  ownerOf,
  qualifiedRules,
  Upstream,
  verdictOn,
  type Listing,
  type Offer,
  type Offers,
  type ProxyConfig,
  type Sending,
  type ServerConfig,
  type ServerReply,
  type ToolConfig,
} from '../../mcp/index.ts';
import { commandFor, withdraw } from '../../operator/index.ts';
import {
  CallLog,
  perform,
  Permits,
  type CallRecord,
  type CallTarget,
  type Performed,
  type Schema,
} from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { answerFor, recordOf } from './answers.ts';
import type { Caller } from './caller.ts';
import { Keys, withEarlierDoubt, type Slot } from './keys.ts';
import { readToolsOf, verdictOnRead, type ReadMethod, type ReadTool } from './passed.ts';
import { withRoomForNotice } from './structured-notice.ts';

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
  readonly tool: ToolConfig | ReadTool;
  readonly caller: Caller;
  readonly holdUntil: number;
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
  readonly upstream: Upstream;
  readonly log: CallLog;
  readonly #owner: string;
  readonly #setting: Setting;
  readonly #permits: Permits;
  readonly #keys: Keys;
  readonly #readTools: readonly ReadTool[];
  #asking: Promise<unknown> = Promise.resolve();

  constructor(server: ServerConfig, setting: Setting) {
    const { store, config, manifestSha256 } = setting;
    this.server = server;
    this.#owner = ownerOf(server);
    this.#setting = setting;
    this.log = new CallLog(store, this.#owner);
    this.#keys = new Keys(store, this.#owner, setting.salt);
    this.#readTools = readToolsOf(server);
    this.upstream = new Upstream(server, {
      log: setting.log,
      onListed: (offers) => this.#withdrawBlocked(offers).then(setting.onListed),
    });
    this.#permits = new Permits({
      store,
      name: this.#owner,
      tools: [...server.tools.values(), ...this.#readTools].map((tool) =>
        declareServerTool(server, tool, () => this.#schemaOf(tool)),
      ),
      policy: (request, run) => this.#judge(request, run),
      limits: config.limits,
      approvers: config.approvers,
      declaredCaps: new Map([...server.tools].map(([name, tool]) => [name, qualifiedRules(server, tool).caps])),
      manifestSha256,
      takeOverDead: true,
    });
  }

  async call(tool: ToolConfig, args: JsonObject, caller: Caller): Promise<ServerReply> {
    const exchange = this.#exchange(tool, caller);
    const slot: Slot =
      tool.effect !== 'read_only' && isStorable(args)
        ? await this.#keys.slotFor(this.#definitionOf(tool), args, tool.replayMs)
        : { key: randomUUID() };
    if (slot.joins) return this.resume(tool, slot.joins, caller);

    await this.#requireOffer(tool, false);
    const context = { server: this.server.name, ...slot.context };
    const send = (): Promise<Performed<ServerReply>> =>
      this.#perform(exchange, { key: slot.key, scope: this.#owner, tool: tool.name, args, context });
    const { outcome } = withEarlierDoubt(verdictOn(this.server, tool, args), context);
    if (outcome !== 'require_approval') return this.#answer(exchange, await send());

    // One at a time, or a burst of calls would all count the same few approvals.
    const asked = this.#asking.then(send);
    this.#asking = asked.catch(() => {});
    return this.#answer(exchange, await asked);
  }

  async resume(tool: ToolConfig, call: CallRecord, caller: Caller): Promise<ServerReply> {
    const exchange = this.#exchange(tool, caller);
    return this.#answer(exchange, await this.#carryOn(exchange, call));
  }

  /** Reads a resource, or gets a prompt. Such a request has no result that can say that it failed. */
  async read(method: ReadMethod, args: JsonObject, caller: Caller): Promise<ServerReply> {
    const tool = this.#readTools.find((each) => each.method === method);
    if (!tool) throw new Error(`the config does not let ${method} through to ${this.server.name}`);
    const target = {
      key: randomUUID(),
      scope: this.#owner,
      tool: tool.name,
      args,
      context: { server: this.server.name },
    };
    const { outcome, returned } = await this.#perform(this.#exchange(tool, caller), target);
    const reply = returned?.value;
    const problem = reply ? errorIn(reply) : 'message' in outcome ? outcome.message : outcome.status;
    if (reply && ('error' in reply || problem === undefined)) return reply;
    const code = outcome.status === 'denied' ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError;
    return { error: { code, message: reply ? (problem ?? '') : `agentrt: ${outcome.status}: ${problem}` } };
  }

  /** The tool as the host is told of it, unless it is blocked. */
  listingOf(tool: ToolConfig): Listing | undefined {
    const offer = this.upstream.offers.get(tool.name);
    return offer && 'listing' in offer ? withRoomForNotice(offer.listing, tool, this.server) : undefined;
  }

  #exchange(tool: ToolConfig, caller: Caller): Exchange {
    return { tool, caller, holdUntil: systemClock.now() + this.#setting.holdMs };
  }

  #definitionOf({ name }: ToolConfig): ToolDefinition {
    const tool = this.#permits.runtime.tools.get(name);
    if (!tool) throw new Error(`${name} is not a tool of ${this.server.name}`);
    return tool.definition;
  }

  /** What the server last listed for a tool that the host may call. */
  #offerOf({ name, access }: ToolConfig): Offer | undefined {
    return access === 'open' ? this.upstream.offers.get(name) : undefined;
  }

  #schemaOf(tool: ToolConfig): Schema | undefined {
    const offer = this.#offerOf(tool);
    return offer && 'input' in offer ? offer.input : undefined;
  }

  /** Throws while the tool cannot be reached, before the gate is asked, so that no approval is spent on nothing. */
  async #requireOffer({ name, access }: ToolConfig, fresh: boolean): Promise<void> {
    if (access !== 'open' || (await this.upstream.ready({ fresh })).offers.has(name)) return;
    throw new Error(`the server ${this.server.name} does not list ${name} now`);
  }

  async #judge({ tool: { name }, args, context }: PolicyRequest, run: RunInfo): Promise<PolicyDecision> {
    const deny = (reason: string): PolicyDecision => ({ outcome: 'deny', reason });
    const read = this.#readTools.find((each) => each.name === name);
    if (read) return verdictOnRead(this.server, read.method, args);
    const tool = this.server.tools.get(name);
    const offer = tool && this.#offerOf(tool);
    if (!tool || (tool.access === 'open' && !offer))
      return deny(`the server ${this.server.name} does not list ${name}`);
    if (offer && 'problem' in offer) return deny(`${name} is blocked: ${offer.problem}`);

    const decision = withEarlierDoubt(verdictOn(this.server, tool, args), context);
    const asksAnew = decision.outcome === 'require_approval' && run.steps === 0;
    const pending = asksAnew ? await this.log.pendingCount() : -1;
    if (pending < this.#setting.config.maxPending) return decision;
    return deny(`${pending} calls to this server already wait for approval; ask the user to decide those first`);
  }

  #perform(exchange: Exchange, target: CallTarget): Promise<Performed<ServerReply>> {
    const execute = (args: JsonObject, context: ToolContext): Promise<ServerReply> =>
      this.#send(exchange, args, context);
    return perform(this.#permits, target, { code: { execute, record: recordOf, errorIn } });
  }

  // The host's signal goes to the server and not to the gate, which thus stays to record that the outcome is unknown.
  async #send({ tool, caller }: Exchange, args: JsonObject, { signal }: ToolContext): Promise<ServerReply> {
    const either = new AbortController();
    const cancelled = (): void => either.abort(new Error('the host cancelled the call'));
    signal.addEventListener('abort', () => either.abort(signal.reason));
    caller.signal.addEventListener('abort', cancelled);
    if (caller.signal.aborted) cancelled();
    const sending: Sending = { signal: either.signal, onprogress: caller.relay, trace: caller.trace };
    try {
      return await ('method' in tool
        ? this.upstream.read(tool.method, args, sending)
        : this.upstream.send(tool.name, args, sending));
    } catch (error) {
      // Else the gate would try the read again, for nobody.
      throw tool.effect === 'read_only' && caller.signal.aborted ? new Error(messageOf(error)) : error;
    } finally {
      caller.signal.removeEventListener('abort', cancelled);
    }
  }

  /** Takes a stored call as far as it can go. The list is read anew first: a server need not announce a change. */
  async #carryOn(exchange: Exchange, { runId, finishedAgoMs, toolHash }: CallRecord): Promise<Performed<ServerReply>> {
    const { tool, caller } = exchange;
    if (finishedAgoMs === null) {
      await this.#requireOffer(tool, true);
      const offer = this.#offerOf(tool);
      // A denial would end the call. If it was made under another pin, a process with a newer config may yet run it.
      if (offer && 'problem' in offer && toolHash !== this.#definitionOf(tool).hash) {
        throw new Error(`${tool.name} is blocked: ${offer.problem}`);
      }
    }
    caller.signal.throwIfAborted();
    return this.#perform(exchange, { runId });
  }

  /** Holds the request for as long as the call waits and the host can be kept waiting. */
  async #answer(exchange: Exchange, first: Performed<ServerReply>): Promise<ServerReply> {
    const { store, track } = this.#setting;
    const { caller, holdUntil, tool } = exchange;
    const { runId } = first.outcome;
    const leftMs = (): number => holdUntil - systemClock.now();
    let { outcome, returned } = first;
    // An unknown outcome is told at once: nobody is looking out for it.
    while (
      (outcome.status === 'running' || (outcome.status === 'pending' && !outcome.approval.interrupted)) &&
      leftMs() > 0
    ) {
      const waiting = this.#permits.wait(runId, { signal: caller.signal, timeoutMs: leftMs() });
      const agentrt = commandFor(store.location);
      const message =
        outcome.status === 'pending'
          ? `waiting for approval of ${tool.name}; decide it with ${agentrt} inbox, or in agentrt web (run ${runId})`
          : outcome.paused
            ? `waiting for a pause to end; end it with ${agentrt} unpause (run ${runId})`
            : `waiting for the result of run ${runId}`;
      const call = (await caller.during(waiting, message)) && (await this.log.byId(runId));
      if (!call) break;
      // A call that is approved late goes on after the answer, so that the host's time-out cannot cut it short.
      const next = await raceAbort(track(this.#carryOn(exchange, call)), { clock: systemClock, timeoutMs: leftMs() });
      ({ outcome, returned } = next === ABORTED ? { outcome: { runId, status: 'running' }, returned } : next);
    }
    const outputSchema = this.listingOf(tool)?.['outputSchema'];
    return answerFor(outcome, { db: store.location, reply: returned?.value, outputSchema });
  }

  /** Ends the runs that wait on a tool which is now blocked, but for those whose outcome someone must still find out. */
  async #withdrawBlocked(offers: Offers): Promise<void> {
    const blocked = [...this.server.tools.values()].filter(
      ({ name, access }) => access === 'open' && 'problem' in (offers.get(name) ?? {}),
    );
    if (blocked.length === 0) return;
    // By hash, so as to spare what a process with a newer config has asked for.
    const hashes = new Set(blocked.map((tool) => this.#definitionOf(tool).hash));
    for (const { runId, tool, toolHash } of await this.log.waiting()) {
      if (!hashes.has(toolHash ?? '')) continue;
      const note = `the tool ${tool} changed while the call waited`;
      await withdraw(this.#setting.store, { runId, reason: 'operator_cancelled', by: 'agentrt-proxy', note });
    }
  }
}
