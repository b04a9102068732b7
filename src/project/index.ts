export {
  agentsIn,
  agentsServedIn,
  baselinePath,
  hasTeam,
  locateProject,
  nearestProject,
  stateDir,
  type Project,
} from './project.ts';
