export {
  appendSynced,
  ifPresent,
  isProgram,
  isWithin,
  namesIn,
  readText,
  readUtf8,
  remove,
  replaceFile,
  rewriteFile,
  synced,
  withFile,
} from './files.ts';
export { hasRunSince, livingPid, ownName, processName } from './process.ts';
