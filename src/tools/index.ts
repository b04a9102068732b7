export { checkAfterCrash } from './command/checks.ts';
export { commandWarnings } from './command/run-command.ts';
export { manifestAgent } from './manifest.ts';
export { builtinsOf } from './table.ts';
export { explainCall, toolboxFor } from './toolbox.ts';
export { closeServers, loadOwnTools, ownToolWarnings, type OwnTool, type Servers } from './own/load.ts';
