// A door of its own, so that commands which only read do not load HTTP and signing.
export type { AnnounceOptions, Announcement, Channel } from './announce.ts';
export { followApprovals, retryDelayMs } from './changes.ts';
export { createApprover, type Approver, type RemoteDecision } from './approver.ts';
export { keyOf, serveDecisions, webhookChannel, type DecisionServer, type DecisionServerOptions } from './webhook.ts';
