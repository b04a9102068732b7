export { addApprover, addSlackKeys, removeApprover } from './edit.ts';
export { readApprovers, type Approver, type Approvers } from './file.ts';
export { batchChallengeFor, challengeFor, isPasskeySignature } from './passkey.ts';
export { NAMESPACE, sshSignerOf } from './ssh.ts';
export { signerOf, verifierFor } from './verify.ts';
