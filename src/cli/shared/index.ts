export { millisecondsOf, parseArguments, type Flags, type FlagSpec } from './flags.ts';
export { answeredAbout, flushed, isAttended, notify, print, printJson, runProgram, UsageError } from './program.ts';
export { formatTable } from './table.ts';
