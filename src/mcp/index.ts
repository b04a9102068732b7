export { autoWarnings, sensitiveProblem } from './argument-names.ts';
export { IDENTITY, MAX_MESSAGE_BYTES } from './client.ts';
export {
  CONFIG_VERSION,
  loadConfig,
  parseConfig,
  readText,
  RESUME_TOOL,
  reviewedFileFor,
  saltOf,
  type Endpoint,
  type ProxyConfig,
  type ServerConfig,
  type ToolConfig,
} from './config.ts';
export { errorIn, survey, type ServerReply } from './connection.ts';
export {
  approvalModeOf,
  closedVerdict,
  declareServerTool,
  OWNER_PREFIX,
  ownerOf,
  qualifiedRules,
  verdictOn,
} from './declared.ts';
export { inspect, pinOf, proposedEffect, type Listing, type Offer } from './listing.ts';
export { readTarget, TARGET_KEYS, variablesOf, type Target } from './target.ts';
export { Upstream, type Offers } from './upstream.ts';
