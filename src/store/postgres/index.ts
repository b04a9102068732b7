export { openPostgres } from './backend.ts';
export { copyInto } from './copy.ts';
