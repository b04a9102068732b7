// The routes, behind the checks that every request passes.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Hono, type Context, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { etag } from 'hono/etag';
import { secureHeaders } from 'hono/secure-headers';
import { AgentrtError } from '../core/index.ts';
import { metricsRoute } from '../service/index.ts';
import { controlRoutes } from './controls.ts';
import { decidingRoutes } from './deciding.ts';
import { readingRoutes } from './reading.ts';
import { problemOf, statusOf, type SignedIn, type Site } from './requests.ts';
import { signingInRoutes } from './signing-in.ts';

const MAX_SIGN_IN_KIB = 64;
/** An amendment carries all of a call's arguments. */
const MAX_REQUEST_KIB = 20 * 1024;

const FILES = {
  'index.html': 'text/html; charset=utf-8',
  'page.js': 'text/javascript; charset=utf-8',
  'page.css': 'text/css; charset=utf-8',
  'icon.svg': 'image/svg+xml',
  'manifest.json': 'application/manifest+json',
};

const [SELF, NONE] = [["'self'"], ["'none'"]];
const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    ...{ defaultSrc: NONE, baseUri: NONE, formAction: NONE, frameAncestors: NONE },
    ...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF, manifestSrc: SELF },
    // No script can turn text into markup, not even ours.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  xFrameOptions: 'DENY',
  // With none at all, a browser would send "Origin: null" to us as well.
  referrerPolicy: 'same-origin',
  strictTransportSecurity: false,
});

const limitedTo = (kib: number): MiddlewareHandler =>
  bodyLimit({
    maxSize: kib * 1024,
    onError() {
      throw new AgentrtError('too_large', `a request is at most ${kib} KiB`);
    },
  });

/** Another name that leads here is a site which has pointed its own DNS at this machine. */
function onlyFrom(origins: readonly string[]): MiddlewareHandler {
  const hosts = origins.map((origin) => new URL(origin).host);
  return async ({ req }, next) => {
    const [host = '', origin] = [req.header('host')?.toLowerCase(), req.header('origin')];
    if (!hosts.includes(host) && !/^(127\.0\.0\.1|\[::1\])(:\d+)?$/.test(host)) {
      throw new AgentrtError(
        'not_authorized',
        'this is not the address of the inbox; to use it, start agentrt web with -origin',
      );
    }
    const isOurs = origin === undefined ? ['GET', 'HEAD'].includes(req.method) : origins.includes(origin);
    // The page's own files are no secret, and at 127.0.0.1 they lead the browser on to localhost.
    if (!isOurs && req.path.startsWith('/api/'))
      throw new AgentrtError('not_authorized', 'only the page of the inbox may send this');
    await next();
  };
}

export function createApp(site: Site): Hono<SignedIn> {
  const app = new Hono<SignedIn>().use(HEADERS);
  // Prometheus may know this server by any address. Its token is one that no browser sends by itself.
  app.get('/metrics', metricsRoute(site.store, site.metricsToken));
  app.use(onlyFrom(site.origins));
  app.onError((error, context) => {
    const problem = problemOf(error);
    return context.json({ problem }, statusOf(problem));
  });

  const folder = join(createRequire(import.meta.url).resolve('agentrt/package.json'), '../dist/page');
  for (const [name, type] of Object.entries(FILES)) {
    const content = readFileSync(join(folder, name), 'utf8');
    const headers = { 'content-type': type, 'cache-control': 'no-cache' };
    app.get(name === 'index.html' ? '/' : `/${name}`, etag(), (context) => context.body(content, 200, headers));
  }

  app.use('/api/*', async (context, next) => {
    await next();
    context.header('cache-control', 'no-store');
  });
  app.use('/api/session/*', limitedTo(MAX_SIGN_IN_KIB)).route('/api/session', signingInRoutes(site));
  app.use('/api/*', async (context: Context<SignedIn>, next) => {
    const session = await site.access.sessionOf(context);
    if (!session) throw new AgentrtError('not_signed_in', 'Sign in first.');
    context.set('session', session);
    context.set('by', session.name ?? site.guestName);
    await next();
  });
  app.use('/api/*', limitedTo(MAX_REQUEST_KIB));
  for (const routesOf of [readingRoutes, decidingRoutes, controlRoutes]) app.route('/api', routesOf(site));
  return app;
}
