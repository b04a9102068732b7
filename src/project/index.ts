export { agentsIn, baselinePath, locateProject, stateDir, type Project } from './project.ts';
