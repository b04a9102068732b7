// Relays to PostgreSQL that lose a request or its answer.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { deferred } from './world.ts';

/** A relay to the server that cuts the connection at every `nth` commit: before the server gets it, or before its answer returns. */
export async function flakyRelay(location: string, loses: 'request' | 'answer', nth: number) {
  const url = new URL(location);
  const { port } = url;
  const state = { commits: 0, cuts: 0 };
  const relay = createServer((client) => {
    const server = connect(Number(port), '127.0.0.1');
    const cut = () => (state.cuts++, client.destroy(), server.destroy());
    let doomed;
    client.on('data', (bytes) => {
      if (bytes.includes('EXECUTE write_') && state.commits++ % nth === 0) doomed = true;
      if (doomed && loses === 'request') cut();
      else server.write(bytes);
    });
    server.on('data', (bytes) => (doomed ? bytes.includes('Z\0\0\0\x05I') && cut() : client.write(bytes)));
    for (const socket of [client, server])
      socket.on('error', () => {}).on('close', () => (client.destroy(), server.destroy()));
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => void relay.close());
  url.port = String(relay.address().port);
  return { url: url.href, state };
}

/** A relay that can cut the client off at its next commit, which the server gets at once or only when it is released. */
export async function snaringRelay(location: string) {
  const url = new URL(location);
  const { port } = url;
  let snare;
  const relay = createServer((client) => {
    const server = connect(Number(port), '127.0.0.1');
    let caught;
    client.on('data', (bytes) => {
      if (!snare || !bytes.includes('EXECUTE write_')) return void server.write(bytes);
      [caught, snare] = [snare, undefined];
      caught.request = bytes;
      caught.release = () => (server.write(bytes), caught.answered);
      if (caught.late) client.destroy();
      else void caught.release();
    });
    server.on('data', (bytes) => {
      if (!caught) client.write(bytes);
      else if (bytes.includes('Z\0\0\0\x05I')) {
        caught.answered.resolve();
        client.destroy();
        server.destroy();
      }
    });
    client.on('error', () => {}).on('close', () => caught || server.destroy());
    server.on('error', () => {}).on('close', () => client.destroy());
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => void relay.close());
  url.port = String(relay.address().port);
  return { url: url.href, snare: ({ late }) => (snare = { late, answered: deferred() }) };
}
