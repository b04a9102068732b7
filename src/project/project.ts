import { existsSync, lstatSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { namesIn } from '../disk/index.ts';

/** Where a user's team lives. Paths are absolute, and may pass through links. */
export interface Project {
  readonly root: string;
  readonly agentsDir: string;
  /** A path, or a database URL. */
  readonly db: string;
}

export function locateProject(env: NodeJS.ProcessEnv = process.env): Project {
  const agentsDir = resolve(env['AGENTS_DIR'] || 'agents');
  const root = dirname(agentsDir);
  const db = env['AGENTRT_DB'] || join(root, '.agentrt', 'runs.db');
  return { root, agentsDir, db: db.includes('://') || db === ':memory:' ? db : resolve(db) };
}

/** Where OAuth tokens are kept. It is directly in the home folder, so that no toolchain which commands may read holds it. */
export const loginsFolder = (): string => join(homedir(), '.agentrt-logins');

const statesDir = ({ root }: Project): string => join(root, '.agentrt', 'agents');

/** The folder for an agent's locks and claims. Nothing in it is needed once every process has ended. */
export const stateDir = (project: Project, agent: string): string => join(statesDir(project), agent);

/** Every name under which an agent has been served in this project, as far as its state folder is still there. */
export const agentsServedIn = (project: Project): string[] => namesIn(statesDir(project));

/** The names of the agents: the folders that hold an AGENT.md. */
export const agentsIn = (agentsDir: string): string[] =>
  namesIn(agentsDir)
    .filter((name) => !name.startsWith('.') && existsSync(join(agentsDir, name, 'AGENT.md')))
    .sort();

export function hasTeam(folder: string): boolean {
  try {
    return agentsIn(join(folder, 'agents')).length > 0;
  } catch {
    return false; // Someone else's folder.
  }
}

/**
 * As `locateProject`, but from a subfolder it finds the project above. The search ends at the top of a repository and at
 * a folder of another user, since a team's modules and `cmd:` models run as whoever asks.
 */
export function nearestProject(): Project {
  const here = locateProject();
  if (process.env['AGENTS_DIR']) return here;
  const owners = [process.getuid?.(), statSync('.').uid];
  const isTrusted = (path: string): boolean => owners.includes(statSync(path).uid);
  for (let folder = here.root; isTrusted(folder); folder = dirname(folder)) {
    const agentsDir = join(folder, 'agents');
    if (hasTeam(folder)) return isTrusted(agentsDir) ? locateProject({ ...process.env, AGENTS_DIR: agentsDir }) : here;
    if (dirname(folder) === folder || ['.git', '.agentrt'].some((name) => existsSync(join(folder, name)))) break;
  }
  return here;
}

function isThere(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // It cannot be examined. Count it as there, so that reading it reports the error.
    return true;
  }
}

/** The team's baseline, in JSON or else YAML, or where it would be. A broken link counts as one. */
export function baselinePath(agentsDir: string): string {
  const stem = join(agentsDir, 'permissions.baseline');
  return [`${stem}.json`, `${stem}.yaml`, `${stem}.yml`].find(isThere) ?? `${stem}.json`;
}

export const APPROVERS_NAMES = ['approvers.yaml', 'approvers.yml'];

/** The team's approvers file, if it has one. A broken link counts as one. */
export function approversPath(agentsDir: string): string | undefined {
  // In any letter case: a file that went unnoticed would leave every approval unsigned.
  const name = namesIn(agentsDir)
    .sort()
    .reverse()
    .find((each) => APPROVERS_NAMES.includes(each.toLowerCase()));
  const usual = join(agentsDir, 'approvers.yaml');
  return isThere(usual) ? usual : name && join(agentsDir, name);
}
