export type { Head } from '../core/index.ts';
export {
  follow,
  prune,
  recheck,
  verifyChain,
  verifyState,
  type ChainReport,
  type EventBatch,
  type FollowOptions,
  type PruneOptions,
  type RecheckedVerdict,
  type RecheckReport,
  type StateProblem,
  type StateReport,
} from '../operator/index.ts';
