export { millisecondsOf, parseArguments, type Flags, type FlagSpec } from './flags.ts';
export { answeredAbout, helpFor, notOneOf, type Help } from './help.ts';
export { flushed, isAttended, notify, print, printJson, runProgram, UsageError } from './program.ts';
export { formatTable } from './table.ts';
