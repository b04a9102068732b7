// The routes. A client's token opens only those that ask and report: no route decides anything.
import type { IncomingMessage } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { Hono, type Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { AgentrtError, clip, codeOf, messageOf, sha256 } from '../core/index.ts';
import { toWire } from '../remote/index.ts';
import { onAbort } from '../runtime/index.ts';
import { isAnswering, type Store } from '../store/index.ts';
import { bearerOf } from './bearer.ts';
import { ClientGate, type Exchange } from './client-gate.ts';
import type { GateConfig } from './config.ts';
import { manifestOfGate } from './manifest.ts';
import { metricsRoute } from './metrics.ts';
import { openApiDocument } from './openapi.ts';
import { isTraceparent, requestFrom, ROUTES, type Requests, type Route } from './requests.ts';
import { STATUSES, WORTH_RESENDING } from './statuses.ts';

export interface Site {
  readonly store: Store;
  readonly config: GateConfig;
  readonly metricsToken: string | undefined;
  /** Aborts when the server begins to drain. */
  readonly draining: AbortSignal;
  readonly log: (line: string) => void;
}

type Env = { Bindings: HttpBindings };

/** From Node's own stream: Hono's `bodyLimit` builds a web stream for each request, which is slower than a whole round trip. */
function bodyOf(incoming: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const refuse = (): void => reject(new AgentrtError('too_large', `a request is at most ${maxBytes} bytes`));
    if (Number(incoming.headers['content-length']) > maxBytes) return refuse();
    const chunks: Buffer[] = [];
    let bytes = 0;
    incoming.on('data', (chunk: Buffer) => ((bytes += chunk.length) > maxBytes ? refuse() : chunks.push(chunk)));
    incoming.on('end', () => resolve(Buffer.concat(chunks)));
    incoming.on('error', () => reject(new AgentrtError('invalid_argument', 'the request was cut short')));
  });
}

function exchangeOf({ incoming, outgoing }: HttpBindings, draining: AbortSignal): Exchange {
  const { traceparent } = incoming.headers;
  return {
    traceparent: typeof traceparent === 'string' && isTraceparent(traceparent) ? traceparent : undefined,
    onEnd(stop) {
      if (outgoing.destroyed) stop();
      outgoing.once('close', stop);
      return onAbort(draining, stop);
    },
  };
}

function refusal(context: Context, code: string, message: string, status: ContentfulStatusCode): Response {
  if (status === 401) context.header('www-authenticate', 'Bearer');
  if (WORTH_RESENDING.includes(code)) context.header('retry-after', '1');
  return context.json({ error: { code, message } }, status);
}

export function createApp({ store, config, metricsToken, draining, log }: Site): Hono<Env> {
  const { manifestSha256 } = manifestOfGate(config);
  // By hash, so the time that a look-up takes tells nothing of a token.
  const gates = new Map(
    config.clients.flatMap((client) => {
      const gate = new ClientGate(store, config, client, manifestSha256);
      return client.tokenHashes.map((hash) => [hash, gate] as const);
    }),
  );

  async function answer<Name extends Route>(route: Name, context: Context<Env>): Promise<Response> {
    const { incoming } = context.env;
    const token = bearerOf(incoming.headers.authorization);
    const gate = token === undefined ? undefined : gates.get(sha256(token));
    if (!gate) {
      const problem = token === undefined ? 'send "Authorization: Bearer TOKEN"' : 'no client has this token';
      throw new AgentrtError(
        'not_authenticated',
        `${problem}; agentrt-gate client add makes one, and the gate reads it when it starts`,
      );
    }
    gate.countRequest(route);
    const request = requestFrom(route, await bodyOf(incoming, config.quotas.maxRequestBytes));
    const answers: { [Each in Route]: (request: Requests[Each], exchange: Exchange) => Promise<object> } = gate;
    return context.json(toWire(await answers[route](request, exchangeOf(context.env, draining))) as object);
  }

  const app = new Hono<Env>();
  for (const route of ROUTES) app.post(`/v1/${route}`, (context) => answer(route, context));
  app.get('/v1/openapi.json', (context) => context.json(openApiDocument()));
  app.get('/metrics', metricsRoute(store, metricsToken));
  app.get('/health', async (context) => {
    const status = draining.aborted ? 'draining' : (await isAnswering(store)) ? 'ok' : 'no_database';
    return context.json({ status }, status === 'ok' ? 200 : 503);
  });

  app.notFound((context) => {
    const { path } = context.req;
    const method = app.routes.find((route) => route.path === path)?.method;
    if (!method) {
      const message = `there is no route ${clip(path, 80)}; GET /v1/openapi.json lists them`;
      return refusal(context, 'route_not_found', message, 404);
    }
    context.header('allow', method);
    return refusal(context, 'route_not_found', `${path} takes only ${method}`, 405);
  });

  let lastLogged = '';
  app.onError((error, context) => {
    const code = codeOf(error) ?? '';
    const status = STATUSES.get(code);
    if (status) return refusal(context, code, error.message, status);
    // Such a message can name the database or a file, so only the operator gets it. An outage repeats one.
    if (messageOf(error) !== lastLogged) log((lastLogged = messageOf(error)));
    if (code.startsWith('store_'))
      return refusal(context, 'gate_unavailable', 'the gate cannot use its database now; send it again', 503);
    return refusal(
      context,
      'gate_failed',
      `the gate could not answer (${code || 'internal'}); its own output says why`,
      500,
    );
  });
  return app;
}
