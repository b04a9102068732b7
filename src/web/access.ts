// Who may use the page: whoever has a link that was printed, or a passkey that is in the approvers file.
import { randomBytes } from 'node:crypto';
import type { Context } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { AgentrtError, sha256, type PasskeyAssertion } from '../core/index.ts';
import { challengeFor, isPasskeySignature, readApprovers, type Approver } from '../permissions/approvers/index.ts';
import { sessionsIn, type Store } from '../store/index.ts';

const SESSION_MS = 30 * 24 * 3_600_000;
const LINK_MS = 3_600_000;
const CHALLENGE_MS = 5 * 60_000;
const MAX_UNUSED = 10_000;

export interface Session {
  readonly hash: string;
  /** Both are null for someone who came by a link. */
  readonly name: string | null;
  readonly passkeyId: string | null;
  readonly approver?: Approver;
}

const newSecret = (): string => randomBytes(32).toString('base64url');

/** Secrets that can each be used once, for a while. */
class OneTimeSecrets {
  readonly #ttlMs: number;
  readonly #expiries = new Map<string, number>();

  constructor(ttlMs: number) {
    this.#ttlMs = ttlMs;
  }

  make(): string {
    const secret = newSecret();
    const [oldest = ''] = this.#expiries.keys();
    if (this.#expiries.size >= MAX_UNUSED) this.#expiries.delete(oldest);
    this.#expiries.set(sha256(secret), Date.now() + this.#ttlMs);
    return secret;
  }

  use(secret: string): boolean {
    const expiry = this.#expiries.get(sha256(secret)) ?? 0;
    return this.#expiries.delete(sha256(secret)) && Date.now() < expiry;
  }
}

/** A decision's statement is JSON, so this can never pass for one. */
const signInStatement = (nonce: string): string => `sign in ${nonce}`;

/**
 * A session has two halves: a cookie, which no script can read, and a token that the page keeps and sends as a header.
 * A browser sends the cookie to every port of localhost, so by itself it must open nothing.
 */
export class Access {
  readonly #sessions: ReturnType<typeof sessionsIn>;
  readonly #cookieName: string;
  readonly #links = new OneTimeSecrets(LINK_MS);
  readonly #nonces = new OneTimeSecrets(CHALLENGE_MS);
  /** Asked each time, since the file may be made while the server runs. */
  readonly approversFile: () => string | undefined;

  constructor(store: Store, port: number, approversFile: () => string | undefined) {
    this.#sessions = sessionsIn(store);
    this.#cookieName = `agentrt_${port}`;
    this.approversFile = approversFile;
  }

  /** The secret follows the #, so that it reaches no proxy's log. */
  newLink(origin: string): string {
    return `${origin}/#/enter/${this.#links.make()}`;
  }

  newChallenge(): { nonce: string; challenge: string } {
    const nonce = this.#nonces.make();
    return { nonce, challenge: challengeFor(signInStatement(nonce)) };
  }

  /** Gives the page's half of the session. */
  async signInWithLink(context: Context, secret: string): Promise<string> {
    if (this.#links.use(secret)) return this.#begin(context, null, null);
    throw new AgentrtError('not_signed_in', 'That link has been used, or is over an hour old.');
  }

  async signInWithPasskey(context: Context, nonce: string, assertion: PasskeyAssertion): Promise<string> {
    if (!this.#nonces.use(nonce)) throw new AgentrtError('not_signed_in', 'That took too long. Try again.');
    const file = this.approversFile();
    const approvers = file === undefined ? new Map<string, never>() : readApprovers(file);
    const holder = [...approvers.values()].find(({ passkeys }) => passkeys.some(({ id }) => id === assertion.id));
    if (holder && isPasskeySignature(assertion, signInStatement(nonce), holder.passkeys)) {
      return this.#begin(context, holder.name, assertion.id);
    }
    const why = holder ? 'was enrolled for another address or port' : 'is not in the approvers file yet';
    throw new AgentrtError('not_signed_in', `That passkey ${why}.`);
  }

  /** A session ends at once when its passkey leaves the approvers file. */
  async sessionOf(context: Context): Promise<Session | undefined> {
    const [cookie, token] = [getCookie(context, this.#cookieName), context.req.header('x-agentrt-token')];
    const hash = sha256(`${cookie} ${token}`);
    const found = cookie && token ? await this.#sessions.find(hash) : undefined;
    if (!found || found.name === null) return found && { hash, ...found };
    const file = this.approversFile();
    const approver = file === undefined ? undefined : readApprovers(file).get(found.name);
    return approver?.passkeys.some(({ id }) => id === found.passkeyId) ? { hash, ...found, approver } : undefined;
  }

  async signOut(context: Context, { hash }: Session, everywhere: boolean): Promise<void> {
    await (everywhere ? this.#sessions.endAll() : this.#sessions.end(hash));
    deleteCookie(context, this.#cookieName);
  }

  async #begin(context: Context, name: string | null, passkeyId: string | null): Promise<string> {
    const [cookie, token] = [newSecret(), newSecret()];
    await this.#sessions.add(sha256(`${cookie} ${token}`), { name, passkeyId }, SESSION_MS);
    const secure = context.req.header('origin')?.startsWith('https:') ?? false;
    setCookie(context, this.#cookieName, cookie, {
      httpOnly: true,
      sameSite: 'Strict',
      secure,
      maxAge: SESSION_MS / 1000,
    });
    return token;
  }
}
