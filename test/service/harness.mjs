// The other side of the conformance scenarios: a real gate, its operator, and a network that fails. See README.md.
import { execFile } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import Ajv from 'ajv/dist/2020.js';
import { programPath, startGate, tokenOf, writeConfig } from './gate-process.mjs';

const { config, scenarios } = JSON.parse(readFileSync(join(import.meta.dirname, 'conformance.json'), 'utf8'));
const folder = mkdtempSync(join(tmpdir(), 'agentrt-conformance-'));
const db = join(folder, 'runs.db');
const clients = scenarios.flatMap((_, index) => [`own-${index}`, `other-${index}`]).map((name) => [name, {}]);
const gate = await startGate({ config: writeConfig(folder, config, Object.fromEntries(clients)), db });

const { paths, components } = await (await fetch(`${gate.url}/v1/openapi.json`)).json();
const ajv = new Ajv({ strict: false, validateFormats: false });

/** Why a request that was served, or any answer, is not as the OpenAPI document says. */
function misfitOf(path, sent, status, answer) {
  const { requestBody, responses } = paths[path].post;
  const fits = ({ content }, body) => ajv.validate(content['application/json'].schema, JSON.parse(body));
  const isFit =
    status === 200
      ? fits(requestBody, sent) && fits(responses[200], answer)
      : fits(components.responses.Problem, answer);
  return isFit ? undefined : `${path} breaks the OpenAPI document: ${ajv.errorsText()}`;
}

/** All that one scenario has set up. */
let scene;
const newScene = (client) => ({ client, faults: [], isDown: false, seen: new EventEmitter(), renewals: 0 });

async function relay(request, response) {
  const { faults, isDown, seen } = scene;
  const body = await text(request);
  const route = request.url.split('/').at(-1);
  const found = faults.findIndex((fault) => fault.route === route);
  const fault = found < 0 ? {} : faults.splice(found, 1)[0];
  if (isDown || fault.what === 'request') return response.destroy();
  if (fault.status) return response.writeHead(fault.status, { 'content-type': 'text/html' }).end('<h1>Try later</h1>');

  if (JSON.parse(body).wait_ms > 0) seen.emit('waiting');
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const { authorization = '' } = request.headers;
  const reply = await fetch(gate.url + request.url, {
    method: 'POST',
    headers: { authorization },
    body,
    signal: gone.signal,
  });
  const answer = await reply.text();
  if (route === 'renew') seen.emit('renewal', ++scene.renewals);
  if (fault.what === 'reply') return response.destroy();
  const misfit = misfitOf(request.url, body, reply.status, answer);
  response.writeHead(misfit ? 500 : reply.status, { 'content-type': 'application/json' });
  response.end(misfit ? JSON.stringify({ error: { code: 'gate_failed', message: misfit } }) : answer);
}

async function agentrt(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, [programPath('agentrt'), '-db', db, ...args], {
    env: {},
    cwd: folder,
  });
  return stdout;
}

async function decide(verb, run, ...flags) {
  const { approvals } = JSON.parse(await agentrt('-json', 'pending', '-limit', '0'));
  const { id } = approvals.find((approval) => approval.run_id === run);
  await agentrt(verb, run, '-by', 'harness', '-approval', id, ...flags);
}

const STEPS = {
  start({ scenario }) {
    const index = scenarios.findIndex(({ name }) => name === scenario);
    if (index < 0) throw new Error(`there is no scenario ${scenario}`);
    scene = newScene(`own-${index}`);
    return { tokens: { own: tokenOf(`own-${index}`), other: tokenOf(`other-${index}`), stranger: tokenOf('nobody') } };
  },
  approve({ run, set, once_waiting: onceWaiting }) {
    const approve = () => decide('approve', run, ...(set ? ['-set', set] : []));
    return onceWaiting ? void scene.seen.once('waiting', () => approve().catch(console.error)) : approve();
  },
  reject: ({ run, note }) => decide('reject', run, '-note', note),
  resolve: ({ run, happened }) => decide('resolve', run, happened ? '-happened' : '-not-happened'),
  cancel: async ({ run }) => void (await agentrt('cancel', run, '-by', 'harness')),
  pause: async () => void (await agentrt('pause', '-owner', `gate:${scene.client}`, '-by', 'harness', '-yes')),
  unpause: async () => void (await agentrt('unpause', '-owner', `gate:${scene.client}`, '-by', 'harness', '-yes')),
  lose: (fault) => void scene.faults.push(fault),
  refuse: (fault) => void scene.faults.push(fault),
  disconnect: () => void (scene.isDown = true),
  reconnect: () => void (scene.isDown = false),
  await_renewal: async () => void (scene.renewals || (await once(scene.seen, 'renewal'))),
  async await_doubt({ run }) {
    while (!(await agentrt('-json', 'pending', '-limit', '0')).includes(run));
  },
};

async function control(request, response) {
  try {
    const step = await json(request);
    response.end(JSON.stringify((await STEPS[step.do](step)) ?? {}));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}

async function listen(handler) {
  const answer = (request, response) => handler(request, response).catch(() => response.destroy());
  const server = createServer({ keepAliveTimeout: 600_000 }, answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

console.log(JSON.stringify({ url: await listen(relay), control: await listen(control) }));
await Promise.race([once(process.stdin.resume(), 'end'), once(process, 'SIGTERM'), once(process, 'SIGINT')]);
await gate.stop();
rmSync(folder, { recursive: true, force: true });
process.exit();
