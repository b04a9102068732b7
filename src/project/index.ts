export {
  agentsIn,
  agentsServedIn,
  APPROVERS_NAMES,
  approversPath,
  baselinePath,
  hasTeam,
  locateProject,
  loginsFolder,
  nearestProject,
  stateDir,
  type Project,
} from './project.ts';
