// `/metrics`, for the gate and for the web inbox. It tells of every owner's calls, so it has a token of its own.
import type { Handler } from 'hono';
import { sha256 } from '../core/index.ts';
import { metricsOf } from '../operator/index.ts';
import type { Store } from '../store/index.ts';
import { bearerOf } from './bearer.ts';

/** Without a token it answers nobody. */
export function metricsRoute(store: Store, token: string | undefined): Handler {
  const read = metricsOf(store);
  return async (context) => {
    if (token === undefined)
      return context.text('Metrics are off. Start this server with AGENTRT_METRICS_TOKEN set.\n', 404);
    if (sha256(bearerOf(context.req.header('authorization')) ?? '') !== sha256(token)) {
      return context.text('Send the value of AGENTRT_METRICS_TOKEN as a bearer token.\n', 401, {
        'www-authenticate': 'Bearer',
      });
    }
    return context.body(await read(), 200, {
      'content-type': 'text/plain; version=0.0.4; charset=utf-8',
      'cache-control': 'no-store',
    });
  };
}
