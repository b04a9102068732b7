// Where the real programs and the model are kept between runs.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const cache = resolve(process.env.AGENTRT_TEST_CACHE || join(homedir(), '.cache/agentrt-test-models'));

export const PROGRAMS = {
  llamaServer: join(cache, 'llama.cpp/bin/llama-server'),
  ollama: join(cache, 'ollama/bin/ollama'),
  oldLlm: join(cache, 'llm-old/bin/llm'),
  newLlm: join(cache, 'llm-new/bin/llm'),
  claude: join(cache, `claude/node_modules/@anthropic-ai/claude-code-linux-${process.arch}/claude`),
};

/** Ollama's models. The one that the tests use is called `small`. */
export const ollamaStore = join(cache, 'model/store');
/** `{ name, quantization, gguf }` of that model. */
export const modelNote = join(cache, 'model/model.json');
