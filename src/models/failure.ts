// Turns what a provider said of a failure into a ModelError that says whether, and how, to try again.
import { isList, messageOf, ModelError, oneLine, parseJson } from '../core/index.ts';
import { parseRetryAfter } from '../http/index.ts';
import type { Endpoint } from './endpoint.ts';
import { countOf, fieldsOf, stringOf } from './fields.ts';

const TOO_LONG =
  /context[ _](length|size|window|limit)|(prompt|input) is (too long|longer)|maximum (prompt length|number of tokens allowed)/i;
const NO_CREDIT = /insufficient_quota/;
/** Google answers a wrong key with 400. */
const WRONG_KEY = /API_KEY_INVALID|API key not valid/;

/** The status that an error stands for, when it came inside a reply with status 200 and names none. */
const STATUS_BY_TYPE = [
  [/rate_limit/, 429],
  [/overloaded_error|server_error|api_error/, 500],
] as const;

/** How a failure is handled, going by its HTTP status and by all that was said of it. */
export function handlingOf(status: number | undefined, said: string): Pick<ModelError, 'retryable' | 'kind'> {
  if (NO_CREDIT.test(said)) return { retryable: false, kind: undefined };
  if (status === 429) return { retryable: true, kind: 'rate_limit' };
  if (status === 413 || TOO_LONG.test(said)) return { retryable: false, kind: 'prompt_too_long' };
  return { retryable: status === 408 || (status ?? 0) >= 500, kind: undefined };
}

/** One short line, without any of `keys`. A placeholder such as `x`, as local servers are given, is no secret. */
export function quoted(text: string, keys: readonly (string | undefined)[]): string {
  const hidden = keys.reduce<string>(
    (rest, key) => (key && key.length > 3 ? rest.replaceAll(key, '[key]') : rest),
    text,
  );
  return oneLine(hidden, 300);
}

/** Google puts the delay in the body. */
function retryAfterMs(headers: Headers | undefined, body: string): number | undefined {
  const exact = countOf(parseFloat(headers?.get('retry-after-ms') ?? ''));
  const after = headers?.get('retry-after') ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  return exact ?? parseRetryAfter(after);
}

/** The error in a body, which may be `{error}`, a list of those, the error itself, or any text. */
function errorIn(body: string): { message: string; status: number | undefined } {
  const parsed = parseJson(body);
  const outer = fieldsOf(isList(parsed) ? parsed[0] : parsed);
  const error = outer['error'] ?? (outer['message'] ? outer : body);
  const { statusCode, code } = fieldsOf(error);
  const named = [statusCode, code]
    .map((given) => countOf(given) ?? Number(stringOf(given)))
    .find((status) => status >= 400 && status < 600);
  return { message: messageOf(error), status: named ?? STATUS_BY_TYPE.find(([type]) => type.test(body))?.[1] };
}

function wayOut(endpoint: Endpoint, status: number, body: string): string {
  const { provider, model, urlVariable, keyVariable } = endpoint;
  const { retryable, kind } = handlingOf(status, body);
  if (keyVariable && (status === 401 || status === 403 || WRONG_KEY.test(body))) return `check ${keyVariable}`;
  if (kind === 'prompt_too_long') return 'ask something shorter, or give the model a larger context';
  if (retryable) return 'try again later';
  if (provider === 'ollama' && status === 404) return `run "ollama pull ${model}", or check ${urlVariable}`;
  return `check the model's name, your account and ${urlVariable}`;
}

export interface Failure {
  readonly status: number;
  readonly body: string;
  readonly headers?: Headers;
}

/** An endpoint's answer that is no reply. */
export class EndpointError extends ModelError {
  /** Private, so that printing the error cannot show a key that the body echoes. */
  readonly #failure: Failure;

  constructor(endpoint: Endpoint, failure: Failure) {
    const { body, headers } = failure;
    const error = errorIn(body);
    const status = failure.status === 200 ? (error.status ?? 200) : failure.status;
    const said = quoted(error.message, [endpoint.key]);
    super(`${endpoint.url.host} answered ${status}${said && ` (${said})`}; ${wayOut(endpoint, status, body)}`, {
      ...handlingOf(status, body),
      retryAfterMs: retryAfterMs(headers, body),
    });
    this.#failure = failure;
  }

  get headers(): Headers | undefined {
    return this.#failure.headers;
  }

  /** Whether the request itself was refused, in words that match. */
  objectsTo(words: RegExp): boolean {
    const { status, body } = this.#failure;
    return [400, 404, 422].includes(status) && this.kind === undefined && words.test(body);
  }
}

/** For a failure whose endpoint is not ours to know, or that came from no endpoint. */
export function modelFailure(name: string, { status, body, headers }: Failure, key?: string): ModelError {
  const error = errorIn(body);
  return new ModelError(`${name} failed (${quoted(error.message, [key])})`, {
    ...handlingOf(status === 200 ? error.status : status, body),
    retryAfterMs: retryAfterMs(headers, body),
  });
}

/** The `ModelError` that `error` is, or that it wraps, as the AI SDK's packages wrap what `fetch` throws. */
export function modelErrorIn(error: unknown): ModelError | undefined {
  if (error instanceof ModelError) return error;
  return error instanceof Error ? modelErrorIn(error.cause) : undefined;
}

export const BROKE_OFF = 'the reply broke off';

/** For a reply of which nothing usable came. One that had begun was paid for, and is `incomplete` instead. */
export const brokenOff = (name: string): ModelError =>
  new ModelError(`the reply from ${name} broke off; try again`, { retryable: true });
