import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { command } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { startGate, tokenOf, writeConfig } from './gate-process.mjs';

export const CONFIG = {
  tools: { look: { effect: 'read_only' }, pay: { effect: 'remote_mutation', sensitive: 'card' } },
  deny: [{ tool: 'pay', when: { amount: { min: 1000 } } }],
  auto: [{ tool: 'pay', when: { amount: { max: 0 } } }],
};

/** Gives a function that posts to a route as a client, and gives the answer with its HTTP status and its error's code. */
export function poster(url) {
  return async function post(route, body, { client = 'ann', headers = {} } = {}) {
    const response = await fetch(`${url}/v1/${route}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${tokenOf(client)}`, ...headers },
      body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const answer = await response.json();
    return { http: response.status, code: answer.error?.code, ...answer };
  };
}

/** A running gate with the clients ann and bob, which ends with the test. */
export async function served(config = {}, { db = undefined, env = {}, clients = { ann: {}, bob: {} } } = {}) {
  const folder = scratch();
  db ??= join(folder, 'runs.db');
  const gate = await startGate({ config: writeConfig(folder, { ...CONFIG, ...config }, clients), db, env });
  onTestFinished(() => gate.stop());
  async function operator(...args) {
    const ended = await command('agentrt', ['-db', db, ...args], { cwd: folder });
    expect(ended).toMatchObject({ code: 0 });
    return ended.stdout;
  }
  return { ...gate, db, folder, post: poster(gate.url), operator };
}

/** 0 is allowed, 1 waits, and 1000 is denied. */
export const pay = (key, amount = 0, more = {}) => ({ key, tool: 'pay', args: { amount }, ...more });
