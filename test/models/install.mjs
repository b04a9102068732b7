// Installs the real programs and a model into the cache. A step that has finished once is not repeated.
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache } from './cache.mjs';
import { nodeIsolated } from './isolated.mjs';

/** Best first. The first that can be downloaded, and that Ollama can import, is used. */
const MODELS = [
  'Qwen/Qwen3-1.7B',
  'Qwen/Qwen3-0.6B',
  'HuggingFaceTB/SmolLM2-1.7B-Instruct',
  'Qwen/Qwen2.5-0.5B-Instruct',
  'HuggingFaceTB/SmolLM2-135M-Instruct',
];

const WHERE_TO_GET = {
  micromamba: 'see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html',
  python3: 'version 3.10 or later, with its venv module',
};

export function run(program, ...args) {
  const env = { ...process.env, HF_HUB_DISABLE_TELEMETRY: '1' };
  const { status, error } = spawnSync(program, args, { env, stdio: ['ignore', 2, 2] });
  if (error) throw new Error(`Cannot run ${program}. Install it: ${WHERE_TO_GET[program] ?? error.message}`);
  return status === 0;
}

/** `make` fills the folder `name` of the cache, and says whether it succeeded. */
export function install(name, make) {
  const folder = join(cache, name);
  const mark = join(folder, '.installed');
  if (existsSync(mark)) return;
  console.error(`Installing ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  if (!make(folder)) throw new Error(`Could not install ${name}; the reason is above.`);
  writeFileSync(mark, '');
}

const fromConda = (name) => (folder) =>
  run('micromamba', 'create', '-yq', '-p', folder, '--override-channels', '-c', 'conda-forge', `${name}=*=cpu*`);

const fromPyPi =
  (...requirements) =>
  (folder) =>
    run('python3', '-m', 'venv', folder) && run(join(folder, 'bin/pip'), 'install', '-q', ...requirements);

export const fromNpm = (name) => (folder) => run('npm', 'install', '--prefix', folder, '--ignore-scripts', name);

function fromHuggingFace(name, folder) {
  const weights = join(folder, 'weights');
  const download = (...args) => run(join(cache, 'hf/bin/hf'), 'download', name, '--local-dir', weights, ...args);
  const isImported =
    download('config.json') &&
    download('--include', '*.json', '--include', 'model*.safetensors', '--exclude', '*/*') &&
    nodeIsolated([join(import.meta.dirname, 'import-model.mjs'), name, weights]) === 0;
  rmSync(isImported ? weights : folder, { recursive: true, force: true });
  if (!isImported) console.error(`${name} is not available.`);
  return isImported;
}

export function installAll() {
  install('llama.cpp', fromConda('llama.cpp'));
  install('ollama', fromConda('ollama'));
  // It imports httpx, which only the older versions of openai bring along.
  install('llm-old', fromPyPi('llm==0.28', 'openai<3'));
  install('llm-new', fromPyPi('llm'));
  install('claude', fromNpm('@anthropic-ai/claude-code'));
  install('hf', fromPyPi('huggingface_hub'));
  install('model', (folder) => MODELS.some((name) => fromHuggingFace(name, folder)));
}
