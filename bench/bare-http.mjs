// The floor of a round trip: a server that reads a request and answers it, and does nothing else.
import { createServer } from 'node:http';

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) =>
  request.resume().on('end', () => response.setHeader('content-type', 'application/json').end('{"status":"done"}')),
).listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
