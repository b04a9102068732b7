export { wideningsOf } from './baseline.ts';
export { openHost, type Host } from './host.ts';
export { loadAgent, readAgent } from './load.ts';
export { serveAgent, serveTeam, type Shutdown } from './runner.ts';
export { serveOne } from './serve.ts';
