export { keepNotifying } from './keep-notifying.ts';
export { parseTargets } from './targets.ts';
