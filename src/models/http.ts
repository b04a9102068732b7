// Requests to a model's endpoint, and the streams that it answers with.
import { AgentrtError, codeOf, messageOf, ModelError, parseJson } from '../core/index.ts';
import { httpFetch, proxyVariables } from '../http/index.ts';
import { isAzureDeployment, type Endpoint } from './endpoint.ts';
import { brokenOff, EndpointError, quoted } from './failure.ts';
import { fieldsOf, type Fields } from './fields.ts';

/** A stream wraps each token in some 300 bytes, so this holds a reply of about 200,000 tokens. */
const MAX_RESPONSE_BYTES = 64 * 2 ** 20;
const LOOKUP_TIMEOUT_MS = 5000;

function unreachable({ provider, url, key, urlVariable }: Endpoint, error: unknown): ModelError {
  if (error instanceof AgentrtError) return new ModelError(error.message);
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const code = codeOf(cause) ?? '';
  const why = /^E(AI_)?[A-Z]+$/.test(code) ? code : quoted(messageOf(cause), [key]);
  const wayOut = provider === 'ollama' ? 'start it with "ollama serve", or check' : 'check';
  const settings = [urlVariable, ...proxyVariables(process.env)].join(' and ');
  return new ModelError(`cannot reach ${url.host} (${why}); ${wayOut} ${settings}`, { retryable: true });
}

async function* bounded(host: string, { body }: Response, signal?: AbortSignal | null): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  try {
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      bytes += chunk.length;
      if (bytes > MAX_RESPONSE_BYTES) break;
      yield chunk;
    }
  } catch {
    signal?.throwIfAborted();
    throw brokenOff(host);
  }
  if (bytes > MAX_RESPONSE_BYTES) throw new ModelError(`${host} sent over 64 MiB`);
}

/**
 * Gives a successful response, or throws `ModelError`, as reading its body also does. A redirect is a failure, since
 * following it would take the key and the prompt elsewhere.
 */
export async function send(endpoint: Endpoint, url: URL, init: RequestInit): Promise<Response> {
  const response = await httpFetch(url, { ...init, redirect: 'manual' }).catch((error: unknown) => {
    init.signal?.throwIfAborted();
    throw unreachable(endpoint, error);
  });
  const { ok, status, headers } = response;
  const checked = new Response(ReadableStream.from(bounded(url.host, response, init.signal)), { headers });
  if (!ok) throw new EndpointError(endpoint, { status, headers, body: await checked.text() });
  return checked;
}

export function post(endpoint: Endpoint, url: URL, body: object, signal: AbortSignal): Promise<Response> {
  const headers = { 'content-type': 'application/json', ...keyHeaders(endpoint) };
  return send(endpoint, url, { method: 'POST', headers, body: JSON.stringify(body), signal });
}

/** Azure's deployment URLs take a key only in a header of their own. */
export function keyHeaders({ provider, url, key }: Endpoint): Record<string, string> {
  if (!key) return {};
  if (provider === 'anthropic') return { 'x-api-key': key, 'anthropic-version': '2023-06-01' };
  if (provider === 'google') return { 'x-goog-api-key': key };
  // A token from Microsoft's sign-in service is a JWT, and goes as a bearer token there too.
  return isAzureDeployment(url) && !key.startsWith('eyJ') ? { 'api-key': key } : { authorization: `Bearer ${key}` };
}

/** Facts about a model that are good to have. There are none if the endpoint does not give them promptly. */
export async function lookUp(endpoint: Endpoint, url: URL, signal: AbortSignal): Promise<Fields> {
  // Not AbortSignal.timeout: inside AbortSignal.any, Node 20 lets it be collected before it fires.
  const tooSlow = new AbortController();
  const timer = setTimeout(() => tooSlow.abort(), LOOKUP_TIMEOUT_MS);
  return send(endpoint, url, { headers: keyHeaders(endpoint), signal: AbortSignal.any([signal, tooSlow.signal]) })
    .then((response) => response.json())
    .then(fieldsOf, () => ({}))
    .finally(() => clearTimeout(timer));
}

const textIn = ({ body }: Response): AsyncIterable<string> | string[] =>
  body?.pipeThrough(new TextDecoderStream()) ?? [];

/** The data of each server-sent event. A body that has no events, such as plain JSON, is given whole. */
export async function* eventsIn(response: Response): AsyncGenerator<string> {
  const { createParser } = await import('eventsource-parser');
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  let whole: string | undefined = '';
  for await (const text of textIn(response)) {
    parser.feed(text);
    whole = whole === undefined || events.length > 0 ? undefined : whole + text;
    yield* events.splice(0);
  }
  // Some servers leave out the blank line that ends the last event.
  parser.feed('\n\n');
  yield* events.length > 0 || whole === undefined ? events : [whole];
}

/** Each line that is JSON, and at the end whatever is left, such as one value over several lines. */
export async function* jsonLinesIn(response: Response): AsyncGenerator<string> {
  let rest = '';
  for await (const text of textIn(response)) {
    rest += text;
    if (!text.includes('\n')) continue;
    for (let end = rest.indexOf('\n'); end >= 0 && parseJson(rest.slice(0, end)); end = rest.indexOf('\n')) {
      yield rest.slice(0, end);
      rest = rest.slice(end).trimStart();
    }
  }
  if (rest.trim() !== '') yield rest;
}
