// Has Ollama convert a publisher's safetensors into the one GGUF file that both servers then use.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { modelNote, PROGRAMS } from './cache.mjs';
import { serveOllama } from './servers.mjs';

const [name, weights] = process.argv.slice(2);
// conda-forge builds llama.cpp without AVX, where this is several times as fast as four bits are.
const quantization = 'q8_0';
const ollama = (...args) =>
  execFileSync(PROGRAMS.ollama, args, { env: { HOME: process.env.HOME }, encoding: 'utf8', stdio: 'pipe' });

const server = await serveOllama();
try {
  console.error(`Converting ${name}, which takes a few minutes.`);
  const modelfile = join(process.env.HOME, 'Modelfile');
  writeFileSync(modelfile, `FROM ${weights}\n`);
  ollama('create', 'small', '--quantize', quantization, '--file', modelfile);
  const gguf = /^FROM (.*)$/m.exec(ollama('show', 'small', '--modelfile'))[1];
  writeFileSync(modelNote, JSON.stringify({ name, quantization, gguf }));
} finally {
  await server.stop();
}
