export { modelAgent } from './agent.ts';
export { fromLanguageModel, type AiSdkModelOptions } from './ai-sdk.ts';
export { builtinAgent } from './builtin.ts';
export { chooseModel, missingProgram, MODEL_CHOICES, modelOf, type ModelChoice } from './choose.ts';
export { probeModel } from './probe.ts';
export { answerIn, type Reply } from './reply.ts';
export type { EarlierQuestion } from './thread.ts';
