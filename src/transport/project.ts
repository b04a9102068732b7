import { dirname, join, resolve } from 'node:path';

/** Where a user's team lives. All paths are absolute. */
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

/** The folder for an agent's locks and claims. It means nothing once every process has ended. */
export const stateDir = ({ root }: Project, agent: string): string => join(root, '.agentrt', 'agents', agent);
