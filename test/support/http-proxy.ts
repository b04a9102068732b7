import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';

/** A forward proxy on loopback, which connects only to loopback. `seen` holds the method and target of each request. */
export async function httpProxy() {
  const seen: string[] = [];
  const logins: (string | undefined)[] = [];
  const note = ({ method, url, headers }) => [
    seen.push(`${method} ${url}`),
    logins.push(headers['proxy-authorization']),
  ];
  const server = createServer((request, response) => {
    note(request);
    const { port, pathname, search } = new URL(request.url);
    const { method, headers } = request;
    const onward = forward({ host: '127.0.0.1', port, path: pathname + search, method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.writeHead(502).end()));
  }).on('connect', (request, socket) => {
    note(request);
    const onward = connect(Number(request.url.split(':').at(-1)), '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(onward).pipe(socket);
    });
    for (const end of [socket, onward]) end.on('error', () => [socket.destroy(), onward.destroy()]);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { seen, logins, host, url: `http://${host}` };
}
