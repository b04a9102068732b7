export {
  createApprover,
  serveDecisions,
  webhookChannel,
  type AnnounceOptions,
  type Announcement,
  type Approver,
  type Channel,
  type DecisionServer,
  type DecisionServerOptions,
  type RemoteDecision,
} from '../operator/approver/index.ts';
