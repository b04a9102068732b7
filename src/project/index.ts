export { agentsIn, agentsServedIn, baselinePath, locateProject, stateDir, type Project } from './project.ts';
