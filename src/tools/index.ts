export { commandWarnings } from './command/run-command.ts';
export { baselinePath, manifestAgent, manifestOfAgents, readTeam } from './manifest.ts';
export { folderWarnings, misnamedWarnings, readDeclaration } from './team.ts';
export { explainCall, toolboxFor } from './toolbox.ts';
