export { autoWarnings, sensitiveProblem } from './argument-names.ts';
export { IDENTITY } from './client.ts';
export {
  CONFIG_VERSION,
  loadConfig,
  parseConfig,
  RESUME_TOOL,
  reviewedFileFor,
  saltOf,
  type Endpoint,
  type ProxyConfig,
  type ServerConfig,
  type ToolConfig,
} from './config.ts';
export { errorIn, survey, type ListMethod, type Sending, type ServerReply } from './connection.ts';
export {
  approvalModeOf,
  closedVerdict,
  declareServerTool,
  OWNER_PREFIX,
  ownerOf,
  qualifiedRules,
  verdictOn,
} from './declared.ts';
export { parseExactly, stringifyExactly, unmarked } from './exact-numbers.ts';
export { statusOf } from './http.ts';
export { checkerOf, inspect, pinOf, proposedEffect, type Listing, type Offer } from './listing.ts';
export { logIn, offersLogin } from './log-in.ts';
export { Login } from './logins.ts';
export { MAX_MESSAGE_BYTES } from './stdio.ts';
export { expanded, OAUTH_KEYS, readTarget, TARGET_KEYS, variablesOf, type Target } from './target.ts';
export { Upstream, type Offers } from './upstream.ts';
