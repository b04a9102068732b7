export { sanitize } from '../core/index.ts';
export { jsonlObserver, textObserver, type TraceObserver } from '../operator/index.ts';
