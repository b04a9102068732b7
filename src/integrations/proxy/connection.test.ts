import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { survey } from '../../mcp/index.ts';
import { endpointFor } from './init.ts';

test.for([
  [401, 'it answered 401; give it a valid token'],
  [404, 'it answered 404; check that its url'],
] as const)('an HTTP server that answers %i is reported with the way out', async ([status, text]) => {
  const server = createServer((_, response) => response.writeHead(status).end('<html>no</html>'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  await expect(survey(endpointFor({ url, headers: {} }), () => {})).rejects.toThrow(text);
});
