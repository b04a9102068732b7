// What each route takes. These schemas check the requests, and also describe them in the OpenAPI document.
import { z } from 'zod';
import { clip, didYouMean, isObject, MAX_TIMER_MS } from '../core/index.ts';
import { MAX_WAIT_MS } from '../remote/index.ts';
import { invalid } from '../runtime/index.ts';

/** The library's limit is 1000, and the client's name goes before it. */
const MAX_SCOPE_LENGTH = 900;

const RUN_ID = z.string().regex(/^[0-9a-f]{32}$/, 'expected 32 hex digits');
const KEY = z.string().min(1).max(1000).describe('Names the call within its scope, for ever');
const SCOPE = z.string().max(MAX_SCOPE_LENGTH).nullish().describe('Usually a conversation');
const WAIT_MS = z.number().min(0).nullish().describe(`How long to wait. One request waits for at most ${MAX_WAIT_MS}.`);
const TOKEN = z.string().describe("The permit's token");

const CALL = z.strictObject({
  key: KEY.nullish(),
  scope: SCOPE,
  tool: z.string().max(1000).nullish(),
  args: z.unknown().optional().describe("An object that fits the tool's input"),
  context: z
    .unknown()
    .optional()
    .describe('Who asks, and for whom, in up to 16 KiB. That of the first request counts.'),
  run_id: RUN_ID.nullish().describe('Names a call that was sent before, in place of key, scope, tool and args'),
  wait_ms: WAIT_MS,
  ttl_ms: z
    .int()
    .min(1)
    .max(MAX_TIMER_MS)
    .nullish()
    .describe('How long the permit lasts, and each renewal. 30000 by default.'),
  nonce: z
    .string()
    .min(32)
    .max(200)
    .nullish()
    .describe(
      'A random secret, new for each attempt. A resend with it gets the same permit, while that is live. Never share one between workers.',
    ),
  needs_approval: z.boolean().nullish().describe('Asks for a person, whatever the rules allow. False waives nothing.'),
  args_problem: z
    .string()
    .max(10_000)
    .nullish()
    .describe("Why the client's own check refused the arguments. The call then fails, unrun."),
});

export const REQUESTS = {
  begin: CALL,
  peek: CALL,
  renew: z.strictObject({ token: TOKEN }),
  report: z.strictObject({
    token: TOKEN,
    status: z.enum(['done', 'failed', 'unknown', 'not_started']),
    result: z.unknown().optional().describe('With done'),
    message: z.string().nullish().describe('What went wrong. With done and no result: why the result cannot be given.'),
  }),
  wait: z.strictObject({ run_id: RUN_ID, wait_ms: WAIT_MS }),
  find: z.strictObject({ key: KEY, scope: SCOPE }),
};

export type Route = keyof typeof REQUESTS;
export type Requests = { [Name in Route]: z.output<(typeof REQUESTS)[Name]> };
export const ROUTES = Object.keys(REQUESTS) as Route[];

/** For a request whose `traceparent` header is well formed, as W3C Trace Context defines it. */
export const isTraceparent = (header: string): boolean =>
  /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/.test(header);

const UTF8 = new TextDecoder('utf-8', { fatal: true });

function parseBody(body: Uint8Array): unknown {
  try {
    return JSON.parse(UTF8.decode(body));
  } catch {
    // The parser's own message would quote the body, which may hold a secret.
    throw invalid('the body must be JSON, in UTF-8');
  }
}

export function requestFrom<Name extends Route>(route: Name, body: Uint8Array): Requests[Name] {
  const value = parseBody(body);
  if (!isObject(value)) throw invalid('the body must be a JSON object');
  const parsed = REQUESTS[route].safeParse(value);
  if (parsed.success) return parsed.data as Requests[Name];
  const known = Object.keys(REQUESTS[route].shape);
  const unknown = Object.keys(value).find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw invalid(`${route} takes no ${clip(unknown, 80)}; ${didYouMean(clip(unknown, 80), known)}`);
  const [{ path = [], message = '' } = {}] = parsed.error.issues;
  throw invalid(`${path.join('.')}: ${message}`);
}
