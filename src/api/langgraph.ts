export {
  gateTools,
  type ApprovalInterrupt,
  type GatedLangGraph,
  type LangGraphOptions,
} from '../integrations/frameworks/langgraph/index.ts';
export type { GatedCall } from '../integrations/frameworks/langgraph/index.ts';
