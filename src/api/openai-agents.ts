export {
  gateTools,
  type GatedOpenAiAgents,
  type OpenAiAgentsOptions,
} from '../integrations/frameworks/openai-agents/index.ts';
export type { GatedCall } from '../integrations/frameworks/openai-agents/index.ts';
