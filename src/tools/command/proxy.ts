import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { connect } from 'node:net';
import { pipeline, type Duplex } from 'node:stream';
import { messageOf } from '../../core/index.ts';
import type { Rules } from '../../permissions/index.ts';

/**
 * Runs inside the sandbox, whose network is only a loopback of its own: it relays a port there to the proxy's socket,
 * and starts the command with that port as its proxy. Its arguments are the socket and then the command.
 */
export const RELAY_SCRIPT = `
const net = require('node:net');
const [socket, program, ...args] = process.argv.slice(1);
const relay = net.createServer({ allowHalfOpen: true }, (client) => {
  require('node:stream').pipeline(client, net.connect({ path: socket, allowHalfOpen: true }), client, () => {});
});
relay.listen(0, '127.0.0.1', () => {
  const url = 'http://127.0.0.1:' + relay.address().port;
  const env = { ...process.env, HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url, NODE_USE_ENV_PROXY: '1' };
  require('node:child_process').spawn(program, args, { env, stdio: 'inherit' })
    .on('error', (error) => { console.error(program + (error.code === 'ENOENT' ? ': no such program in the sandbox' : ': cannot be run (' + error.code + ')')); process.exit(127); })
    .on('exit', (code, signal) => process.exit(code ?? 128 + require('node:os').constants.signals[signal]));
});`;

export interface Proxy {
  /** Why each refused connection was refused. */
  readonly refusals: ReadonlySet<string>;
  close(): void;
}

const MAX_CONNECTIONS = 256;
const MAX_REFUSALS = 10;

/** An HTTP proxy for one command, on a socket of its own, which connects only to the hosts that `rules` allow. */
export async function startProxy(rules: Rules, socketPath: string): Promise<Proxy> {
  const refusals = new Set<string>();
  const admit = (target: string): URL | undefined => {
    try {
      const url = new URL(target);
      rules.network(url);
      return url;
    } catch (error) {
      if (refusals.size < MAX_REFUSALS) refusals.add(messageOf(error));
      return undefined;
    }
  };

  const server = createServer((request, response) => {
    const url = admit(request.url ?? '');
    if (url?.protocol !== 'http:') return void response.writeHead(403).end('outside permissions.network\n');
    const upstream = forward(url, {
      method: request.method,
      headers: { ...request.headers, host: url.host },
      agent: false,
    });
    upstream.on('error', () => response.destroy());
    response.on('close', () => upstream.destroy());
    upstream.on('response', (reply) => {
      const { statusCode = 0 } = reply;
      pipeline(reply, response.writeHead(statusCode < 100 ? 502 : statusCode, reply.rawHeaders), () => {});
    });
    request.pipe(upstream);
  });
  server.on('connect', (request, client: Duplex, head) => {
    const url = admit(`https://${request.url}`);
    client.on('error', () => {});
    if (!url) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const upstream = connect(Number(url.port || 443), url.hostname.replace(/^\[|\]$/g, ''), () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      upstream.write(head);
      pipeline(client, upstream, client, () => {});
    });
    upstream.on('error', () => client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
    client.on('close', () => upstream.destroy());
  });

  const clients = new Set<Duplex>();
  server.maxConnections = MAX_CONNECTIONS;
  server.on('connection', (client) => clients.add(client.on('close', () => clients.delete(client))));
  await once(server.listen(socketPath), 'listening');
  return {
    refusals,
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}
