export { loadAgent, loadDeclaration, wideningsOf } from './baseline.ts';
export { openHost, type Host } from './host.ts';
export { readAgent } from './load.ts';
export { serveAgent, serveTeam, type Shutdown } from './runner.ts';
export { serveOne } from './serve.ts';
export { folderWarnings, manifestOfAgents, misnamedWarnings, readDeclaration, readTeam } from './team.ts';
export { undoRun, type Undone } from './undo.ts';
export { unmatchedGrants } from './unmatched.ts';
export { quorumWarnings } from './quorums.ts';
