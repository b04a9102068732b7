// Requests to agentrt-gate. Each is safe to send again, and is, until it has an answer or time runs out.
import { AgentrtError, clip, codeOf, isObject, messageOf, parseJson, sleep, systemClock } from '../core/index.ts';
import { httpPost, type HttpReply } from '../http/index.ts';
import { invalid } from '../runtime/index.ts';
import { fromWire } from './protocol.ts';

/** Above the 15 seconds for which the gate waits out an outage of its database, and below a permit's usual 30. */
const ANSWER_MS = 20_000;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [20, 1000];
/** The gate's errors that are the caller's to handle. Spelt out, so that a search for a code finds it. */
const CODES = {
  invalid_argument: 'invalid_argument',
  not_authenticated: 'not_authenticated',
  permit_not_found: 'permit_not_found',
  run_not_found: 'run_not_found',
  key_conflict: 'key_conflict',
  permit_lapsed: 'permit_lapsed',
  too_large: 'too_large',
  too_many_pending: 'too_many_pending',
};

/** What the answer to a route holds, if it came from the gate. Any other route gives an outcome, with its `run_id`. */
const MEMBER_OF_ANSWER: Record<string, string> = { renew: 'expires_at', wait: 'ready', find: 'was_asked' };

export interface Sending {
  /** For how long after a first failure it is sent again. */
  readonly retryMs: number;
  /** Ends the resends. A request under way is let finish, unless it waits. */
  readonly signal?: AbortSignal | undefined;
  /** How long the gate was asked to wait. */
  readonly waitMs?: number;
}

function baseOf(typed: unknown): string {
  const url = typeof typed === 'string' || typed instanceof URL ? URL.parse(String(typed).trim()) : null;
  if (!url || !/^https?:$/.test(url.protocol))
    throw invalid('url must be that of agentrt-gate, such as http://127.0.0.1:7791');
  if (url.username || url.password || url.search)
    throw invalid('url takes no password or query; give the token as token');
  return `${url.origin}${url.pathname.replace(/(\/v1)?\/*$/, '')}`;
}

/** The answer, or what stood in its way and may pass. Throws an error that sending again would not mend. */
function readReply(route: string, { status, text }: HttpReply, base: string): object | string {
  const body = parseJson(text);
  if (status === 200 && isObject(body) && (MEMBER_OF_ANSWER[route] ?? 'run_id') in body) return fromWire(body);
  const { code, message } = isObject(body) && isObject(body['error']) ? body['error'] : {};
  const said =
    typeof message === 'string' ? clip(message, 2000) : `the answer was HTTP ${status}, and not one of agentrt-gate`;
  // A proxy in front may have a lower limit than the gate's.
  const named = status === 413 ? 'too_large' : String(code);
  if (Object.hasOwn(CODES, named)) throw new AgentrtError(CODES[named as keyof typeof CODES], said);
  if ([408, 429, 502, 503, 504].includes(status)) return said;
  throw new AgentrtError('gate_failed', `${base}: ${said}`);
}

export class Link {
  readonly #bases: readonly string[];
  readonly #headers: Record<string, string>;
  /** The replica in use. It changes only when that one fails. */
  #current: number;

  constructor(url: unknown, token: unknown) {
    const urls = typeof url === 'string' ? url.split(',') : url;
    this.#bases = (Array.isArray(urls) && urls.length > 0 ? urls : [urls]).map(baseOf);
    if (typeof token !== 'string' || !/^[!-~]+$/.test(token.trim())) {
      throw invalid('token must be what agentrt-gate client add printed');
    }
    this.#headers = { authorization: `Bearer ${token.trim()}`, 'content-type': 'application/json' };
    this.#current = Math.floor(Math.random() * this.#bases.length);
  }

  /** `request` is in snake case already. Throws `gate_unavailable` if no answer comes. */
  async send<Answer>(route: string, request: object, { retryMs, signal, waitMs = 0 }: Sending): Promise<Answer> {
    const sent = {
      headers: this.#headers,
      body: JSON.stringify(request),
      timeoutMs: ANSWER_MS + waitMs,
      signal: waitMs > 0 ? signal : undefined,
    };
    let giveUpAt: number | undefined;
    for (let tries = 1; ; tries++) {
      const used = this.#current;
      const base = this.#bases[used] ?? '';
      const answer = await httpPost(new URL(`${base}/v1/${route}`), sent).then(
        (reply) => readReply(route, reply, base),
        (error: unknown) => {
          if (error instanceof AgentrtError) throw error;
          if (/wrong version number/i.test(messageOf(error))) {
            throw new AgentrtError('gate_failed', `${base} does not speak TLS; agentrt-gate itself serves http://`);
          }
          return messageOf(error) || String(codeOf(error));
        },
      );
      if (typeof answer === 'object') return answer as Answer;

      if (!signal?.aborted) this.#current = (used + 1) % this.#bases.length;
      const leftMs = (giveUpAt ??= performance.now() + retryMs) - performance.now();
      const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** (tries - 1), LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
      if (leftMs > 0) await sleep(systemClock, Math.min(pauseMs, leftMs), signal);
      if (signal?.aborted) throw new AgentrtError('stopped', 'the call was stopped; send it again to go on');
      if (leftMs <= 0 && tries >= this.#bases.length) {
        throw new AgentrtError(
          'gate_unavailable',
          `the gate at ${base} gave no answer to ${route} (${answer}); check that it runs`,
        );
      }
    }
  }
}
