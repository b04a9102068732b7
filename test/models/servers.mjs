// Starts the real model servers, each on its usual port, which is free inside the tests' own network namespace.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { modelNote, ollamaStore, PROGRAMS } from './cache.mjs';

export const CONTEXT_TOKENS = 4096;
const THREADS = process.env.THREADS ?? String(availableParallelism());

export const servedModel = () => JSON.parse(readFileSync(modelNote, 'utf8'));

async function serve(program, args, env, readyUrl) {
  const child = spawn(program, args, { env: { HOME: process.env.HOME, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
  const ended = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (text) => (log = (log + text).slice(-4000)));
  while (!(await fetch(readyUrl).catch(() => undefined))?.ok) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${program} did not start:\n${log}`);
    await setTimeout(100);
  }
  return { url: new URL(readyUrl).origin, stop: () => (child.kill(), ended) };
}

/** `setting` and `envFor` are how `ask` is pointed at a server. */
export async function startLlamaServer() {
  const args = ['--model', servedModel().gguf, '--jinja', '--parallel', '1', '--threads', THREADS];
  const more = ['--ctx-size', String(CONTEXT_TOKENS), '--port', '8080'];
  const server = await serve(PROGRAMS.llamaServer, [...args, ...more], {}, 'http://127.0.0.1:8080/health');
  const { build_info: version } = await (await fetch(`${server.url}/props`)).json();
  return { ...server, version, setting: 'openai:small', envFor: (url) => ({ OPENAI_BASE_URL: `${url}/v1` }) };
}

export function serveOllama() {
  const env = { OLLAMA_MODELS: ollamaStore, OLLAMA_NO_CLOUD: '1' };
  return serve(PROGRAMS.ollama, ['serve'], env, 'http://127.0.0.1:11434/api/version');
}

export async function startOllama() {
  const server = await serveOllama();
  const parameters = { num_thread: Number(THREADS), num_ctx: CONTEXT_TOKENS };
  const body = JSON.stringify({ model: 'tested', from: 'small', parameters, stream: false });
  const created = await fetch(`${server.url}/api/create`, { method: 'POST', body });
  if (!created.ok) throw new Error(await created.text());
  const { version } = await (await fetch(`${server.url}/api/version`)).json();
  return { ...server, version, setting: 'ollama:tested', envFor: (url) => ({ OLLAMA_HOST: url }) };
}
