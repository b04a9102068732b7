export {
  agentsIn,
  agentsServedIn,
  APPROVERS_NAMES,
  approversPath,
  baselinePath,
  hasTeam,
  locateProject,
  nearestProject,
  stateDir,
  type Project,
} from './project.ts';
