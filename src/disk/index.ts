export {
  appendSynced,
  ifPresent,
  isProgram,
  isWithin,
  namesIn,
  readText,
  remove,
  replaceFile,
  synced,
} from './files.ts';
export { hasRunSince, livingPid, ownName, processName } from './process.ts';
