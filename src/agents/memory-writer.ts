import type { Host } from './host.ts';
import { memoryOf, remember, saveDistilled, type MemoryWriter } from './memory.ts';
import { sharedMemoryWriter } from './shared-memory.ts';

/** On a network the database holds the memory, since runners share no files. Otherwise the agent's files hold it. */
export function memoryWriterOf({ project, store, transport: { network } }: Host, agent: string): MemoryWriter {
  const memory = memoryOf(project, agent);
  if (network) return sharedMemoryWriter({ agent, memory, store, network });
  return {
    refresh: async () => {},
    publish: async () => {},
    remember: (...parts) => remember(memory, ...parts),
    saveDistilled: (...parts) => saveDistilled(memory, ...parts),
  };
}
