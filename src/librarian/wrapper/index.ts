// An entry point of its own, so that the librarian's other users do not load the gate.
export { checkValue } from './command.ts';
export { propose, type Proposal } from './proposal.ts';
export { writeRecords, writeStateDraft } from './records.ts';
export { run, type Outcome } from './run.ts';
export { SENSITIVITIES } from './sensitivity.ts';
