export {
  gateTools,
  type AiSdkOptions,
  type GatedAiSdk,
  type GatedCall,
} from '../integrations/frameworks/ai-sdk/index.ts';
export { fromLanguageModel, type AiSdkModelOptions } from '../models/index.ts';
