// What the inbox shows, in a browser or at a terminal. Sensitive values are masked, and nothing is sanitised.
export type { DiffLine, FileDiff } from './diff.ts';
export { capsOf, explainApproval, type Explanation, type Field } from './explain.ts';
export { headlineOf, ownerName, type Headline } from './headline.ts';
export { followInbox, type LiveInbox } from './follow.ts';
export { itemOf, listInbox, type InboxItem, type InboxPage } from './list.ts';
export type { Origin } from './origins.ts';
export { transcriptOf, wholeStep, type Transcript, type TranscriptStep } from './transcript.ts';
export type { Moment } from './moments.ts';
export { ChainStatus, type ChainState } from './chain-status.ts';
export { Changes } from './changes.ts';
export { holdupsOf, type Holdups } from './holdups.ts';
export { Suspects } from './suspects.ts';
export { WaitingCounts, type WaitingCount } from './waiting-counts.ts';
