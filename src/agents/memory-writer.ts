import type { Answer, Question } from '../transport/index.ts';
import type { Host } from './host.ts';
import { memoryOf, remember, saveDistilled, type Distillation } from './memory.ts';
import { sharedKeeper } from './shared-memory.ts';

/** Makes every change to an agent's memory. Readers use the files, which are up to date after each call. */
export interface MemoryWriter {
  refresh(signal: AbortSignal): Promise<void>;
  /** Also shows the log to `ask log` on other machines, as the calls below do. */
  publish(signal: AbortSignal): Promise<void>;
  remember(question: Question, answer: Answer, options: { isRepeat: boolean; signal: AbortSignal }): Promise<void>;
  /** False, with nothing changed, if the memory is no longer what was distilled. */
  saveDistilled(distillation: Distillation, signal: AbortSignal): Promise<boolean>;
}

/** The files are the memory itself, unless the agent may have runners elsewhere. */
export function memoryWriterOf({ project, store, transport: { network } }: Host, agent: string): MemoryWriter {
  const memory = memoryOf(project, agent);
  if (network) return sharedKeeper({ agent, memory, store, network });
  return {
    refresh: async () => {},
    publish: async () => {},
    remember: (...parts) => remember(memory, ...parts),
    saveDistilled: (...parts) => saveDistilled(memory, ...parts),
  };
}
