// Keeps one server running, and checks the tools that it lists against their pins.
import { AgentrtError, codeOf, messageOf, type JsonObject } from '../core/index.ts';
import { autoWarnings, sensitiveProblem } from './argument-names.ts';
import type { ServerConfig, ToolConfig } from './config.ts';
import { Connection, type ListMethod, type Request, type ServerReply, type Sending } from './connection.ts';
import { inspect, pinOf, type Listing, type Offer } from './listing.ts';

const FIRST_RESTART_MS = 500;
const LAST_RESTART_MS = 60_000;

/** The configured tools that the server lists. */
export type Offers = ReadonlyMap<string, Offer>;

interface Live {
  readonly connection: Connection;
  readonly offers: Offers;
}

export interface UpstreamEvents {
  readonly log: (line: string) => void;
  /** Called with each list that was read, and awaited before any call uses that list. */
  readonly onListed: (offers: Offers) => Promise<void>;
}

export class Upstream {
  /** As last listed, also while the server is down. */
  offers: Offers = new Map();

  /** Whether the server itself has ever listed its tools. */
  hasListed = false;

  readonly #server: ServerConfig;
  readonly #events: UpstreamEvents;
  readonly #inspected = new Map<string, Offer>();
  readonly #noticed = new Set<string>();
  #current: { readonly connection: Connection; readonly opened: Promise<void> } | undefined;
  /** The connection with its latest list of tools. Unset whenever that list may be out of date. */
  #live: Promise<Live> | undefined;
  #restart: NodeJS.Timeout | undefined;
  #restartMs = FIRST_RESTART_MS;
  #closed = false;

  constructor(server: ServerConfig, events: UpstreamEvents) {
    this.#server = server;
    this.#events = events;
  }

  /** Offers the copies of pinned tools until the server has listed its own. No call is sent on their word. */
  assume(listings: readonly Listing[]): void {
    this.offers = this.#checkAgainstPins(listings);
  }

  /** Starts the server if need be. With `fresh`, asks for its list although it announced no change. */
  async ready({ fresh = false } = {}): Promise<Live> {
    const before = this.#current;
    try {
      return await this.#listed(fresh);
    } catch (error) {
      // The connection had been lost without our noticing, and a new one may work.
      if (before && before !== this.#current) return this.#listed(false);
      throw error;
    }
  }

  /** Reads the list again. A failure is only logged. */
  async refresh(): Promise<void> {
    await this.ready({ fresh: true }).catch((error) => this.#closed || this.#events.log(messageOf(error)));
  }

  /** Sends a call, unless its tool differs from its pin. Sends it a second time only after `session_lost`. */
  async send(tool: string, args: JsonObject, sending: Sending): Promise<ServerReply> {
    const isChange = this.#server.tools.get(tool)?.effect !== 'read_only';
    return this.#send(isChange, sending, (offers) => {
      const offer = offers.get(tool) ?? { problem: 'its server no longer lists it' };
      if ('problem' in offer) throw new Error(`${tool} was not called: ${offer.problem}`);
      return { method: 'tools/call', params: { arguments: args }, listing: offer.listing };
    });
  }

  /** Reads a resource, or gets a prompt. */
  read(method: string, params: JsonObject, sending: Sending): Promise<ServerReply> {
    return this.#send(false, sending, () => ({ method, params }));
  }

  async list(method: ListMethod): Promise<JsonObject[]> {
    const { connection } = await this.ready({ fresh: this.#current?.connection.canLapse });
    return connection.list(method);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#restart);
    await this.#current?.connection.close();
  }

  #send(
    isChange: boolean,
    sending: Sending,
    requestFor: (offers: Offers) => Omit<Request, 'isChange'>,
  ): Promise<ServerReply> {
    const attempt = async (): Promise<ServerReply> => {
      // Many servers answer 400 in a session that they lost by restarting, and 401 to a token that was revoked. Either
      // would leave a change in doubt. Listing the tools first finds that out harmlessly, and mends it.
      const { connection, offers } = await this.ready({ fresh: isChange && this.#current?.connection.canLapse });
      const request = { ...requestFor(offers), isChange };
      sending.signal.throwIfAborted();
      const reply = await connection.send(request, sending);
      this.#restartMs = FIRST_RESTART_MS;
      return reply;
    };
    return attempt().catch((error: unknown) => {
      if (codeOf(error) === 'session_lost') return attempt();
      throw error;
    });
  }

  #listed(fresh: boolean): Promise<Live> {
    if (this.#live && !fresh) return this.#live;
    const live: Promise<Live> = this.#list().catch((error: unknown) => {
      if (this.#live === live) this.#live = undefined;
      throw error;
    });
    return (this.#live = live);
  }

  async #list(): Promise<Live> {
    if (this.#closed) throw new AgentrtError('upstream_unavailable', 'the proxy is closing');
    if (!this.#current) {
      const connection = new Connection(this.#server, {
        log: this.#events.log,
        onToolsChanged: () => void this.refresh(),
        onLost: () => this.#lost(),
      });
      // It is opened only after this assignment, because a failure to open calls `#lost`, which undoes it.
      this.#current = { connection, opened: Promise.resolve().then(() => connection.open()) };
    }
    const { connection, opened } = this.#current;
    await opened;
    const offers = this.#checkAgainstPins(await connection.listTools());
    this.offers = offers;
    this.hasListed = true;
    await this.#events.onListed(offers);
    return { connection, offers };
  }

  #lost(): void {
    this.#current = this.#live = undefined;
    if (this.#closed) return;
    clearTimeout(this.#restart);
    this.#restart = setTimeout(() => void this.refresh(), this.#restartMs).unref();
    this.#restartMs = Math.min(this.#restartMs * 2, LAST_RESTART_MS);
  }

  #checkAgainstPins(listings: readonly Listing[]): Offers {
    const offers = new Map<string, Offer>();
    for (const listing of listings) {
      const { name } = listing;
      const tool = this.#server.tools.get(name);
      if (!tool) this.#notice(`${name} is blocked: it is not in the config; review it with agentrt-proxy pin`);
      if (!tool || tool.access === 'hidden') continue;
      const earlier = offers.get(name);
      const offer = earlier && 'problem' in earlier ? earlier : this.#offerOf(listing, tool);
      if ('problem' in offer && tool.access === 'open') this.#notice(`${name} is blocked: ${offer.problem}`);
      for (const warning of autoWarnings(this.#server, listing)) this.#notice(warning);
      offers.set(name, offer);
    }
    return offers;
  }

  #offerOf(listing: Listing, tool: ToolConfig): Offer {
    const { pin } = tool;
    if (pinOf(listing) !== pin) {
      return { problem: 'it has changed since it was reviewed; an operator can accept it with agentrt-proxy pin' };
    }
    const problem = sensitiveProblem(tool, listing);
    if (problem) return { problem };
    const offer = this.#inspected.get(pin) ?? inspect(listing);
    this.#inspected.set(pin, offer);
    return offer;
  }

  #notice(text: string): void {
    const line = `${this.#server.name}: ${text}`;
    if (!this.#noticed.has(line)) this.#events.log(line);
    this.#noticed.add(line);
  }
}
