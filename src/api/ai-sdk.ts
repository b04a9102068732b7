export { gateTools, type AiSdkOptions, type GatedAiSdk } from '../integrations/frameworks/ai-sdk/index.ts';
export { fromLanguageModel, type AiSdkModelOptions } from '../models/index.ts';
export type { GatedCall } from '../integrations/frameworks/ai-sdk/index.ts';
