export {
  gateTools,
  type GatedCall,
  type GatedOpenAiAgents,
  type OpenAiAgentsOptions,
} from '../integrations/frameworks/openai-agents/index.ts';
