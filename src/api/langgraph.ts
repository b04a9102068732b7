export {
  gateTools,
  type ApprovalInterrupt,
  type GatedCall,
  type GatedLangGraph,
  type LangGraphOptions,
} from '../integrations/frameworks/langgraph/index.ts';
