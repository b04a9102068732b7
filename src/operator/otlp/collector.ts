// OTLP over HTTP, with JSON bodies.
import { setTimeout as sleep } from 'node:timers/promises';
import { AgentrtError, clip, codeOf, isObject, messageOf, parseJson } from '../../core/index.ts';
import { httpFetch, parseRetryAfter } from '../../http/index.ts';
import { retryDelayMs } from '../approver/changes.ts';
import { encodeAttributes } from './span.ts';

const REQUEST_TIMEOUT_MS = 30_000;
const MAX_RETRY_MS = 60_000;
/** The statuses after which OTLP lets a client send again. */
const TRY_AGAIN = [429, 502, 503, 504];

export interface Collector {
  readonly url: URL;
  readonly headers: Headers;
  readonly resource: Record<string, string>;
}

export interface Sending {
  /** How often to send one request, at most. */
  readonly tries: number;
  readonly signal?: AbortSignal | undefined;
  /** The text is not sanitised. */
  readonly warn: (text: string) => void;
}

const usage = (message: string): AgentrtError => new AgentrtError('usage', message);

/** A list in OpenTelemetry's form. It may hold a secret, so it is never quoted. */
function pairsIn(env: NodeJS.ProcessEnv, variable: string): [string, string][] {
  const items = (env[variable] ?? '').split(',').filter((item) => item.trim() !== '');
  return items.map((item) => {
    const [, name, value = ''] = /^([\w./-]+)\s*=\s*(.*)$/.exec(item.trim()) ?? [];
    try {
      if (name) return [name, decodeURIComponent(value)];
    } catch {
      // Refused below.
    }
    throw usage(`${variable} must be name=value pairs with commas between; percent-encode any , or % in a value`);
  });
}

function headersIn(env: NodeJS.ProcessEnv): Headers {
  const variable = `OTEL_EXPORTER_OTLP_${env['OTEL_EXPORTER_OTLP_TRACES_HEADERS'] ? 'TRACES_' : ''}HEADERS`;
  const pairs = pairsIn(env, variable);
  try {
    return new Headers(pairs);
  } catch {
    throw usage(`${variable} has a character that a header cannot hold`);
  }
}

/** `address` is a collector's base URL, or its whole URL for traces. */
export function collectorAt(address: string, env: NodeJS.ProcessEnv): Collector {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw usage('-otlp takes a URL such as http://localhost:4318');
  const url = new URL(address);
  if (url.username || url.password) throw usage('put credentials in OTEL_EXPORTER_OTLP_HEADERS, not in the URL');
  url.pathname = `${url.pathname.replace(/(\/v1\/traces)?\/?$/, '')}/v1/traces`;
  const headers = headersIn(env);
  headers.set('content-type', 'application/json');
  const resource = { 'service.name': 'agentrt', ...Object.fromEntries(pairsIn(env, 'OTEL_RESOURCE_ATTRIBUTES')) };
  resource['service.name'] = env['OTEL_SERVICE_NAME']?.trim() || resource['service.name'];
  return { url, headers, resource };
}

interface Problem {
  readonly text: string;
  /** Absent if sending again would not help. */
  readonly retryAfterMs?: number;
}

async function post(
  { url, headers }: Collector,
  body: string,
  { signal, warn }: Sending,
): Promise<Problem | undefined> {
  let response: Response;
  let text: string;
  try {
    const inTime = AbortSignal.any([AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...(signal ? [signal] : [])]);
    // A redirect could take the headers' secrets elsewhere.
    response = await httpFetch(url, {
      method: 'POST',
      headers: [...headers],
      body,
      redirect: 'manual',
      signal: inTime,
    });
    text = await response.text();
  } catch (error) {
    const cause = (error as Error).cause ?? error;
    const said = messageOf(cause) || codeOf(cause);
    return { text: `cannot be reached (${said}); name its port for OTLP over HTTP, usually 4318`, retryAfterMs: 0 };
  }
  const { ok, status } = response;
  const reply = parseJson(text);
  if (!ok) {
    const said = clip(isObject(reply) && typeof reply['message'] === 'string' ? reply['message'] : text.trim(), 200);
    const retryAfterMs = parseRetryAfter(response.headers.get('retry-after')) ?? 0;
    return { text: `answered ${status}${said && `: ${said}`}`, ...(TRY_AGAIN.includes(status) && { retryAfterMs }) };
  }
  // A tracing tool's web page answers 200 to anything, and the cursor would pass spans that nobody kept.
  if (/html/i.test(response.headers.get('content-type') ?? '') && text.trimStart().startsWith('<'))
    return { text: 'answered with a web page; name its port for OTLP over HTTP, usually 4318' };
  const partial = isObject(reply) && isObject(reply['partialSuccess']) ? reply['partialSuccess'] : {};
  const [rejected, why] = [Number(partial['rejectedSpans']), partial['errorMessage']];
  if (rejected > 0)
    warn(`the collector dropped ${rejected} span(s)${typeof why === 'string' ? `: ${clip(why, 200)}` : ''}`);
  return undefined;
}

/** Resolves once the collector has the spans. Throws if it refuses them, the tries run out, or the signal aborts. */
export async function sendSpans(collector: Collector, spans: readonly object[], sending: Sending): Promise<void> {
  const { tries, signal, warn } = sending;
  const resource = { attributes: encodeAttributes(collector.resource) };
  const body = JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ scope: { name: 'agentrt' }, spans }] }] });
  for (let failures = 0; ; failures++) {
    const problem = await post(collector, body, sending);
    if (!problem) return;
    signal?.throwIfAborted();
    const message = `the collector at ${collector.url.origin} ${problem.text}`;
    if (problem.retryAfterMs === undefined || failures + 1 >= tries) throw new AgentrtError('export_failed', message);
    if (failures === 0) warn(`${message}; trying again`);
    const waitMs = Math.max(problem.retryAfterMs, retryDelayMs(failures, MAX_RETRY_MS));
    await sleep(Math.min(waitMs, MAX_RETRY_MS), undefined, { signal });
  }
}
