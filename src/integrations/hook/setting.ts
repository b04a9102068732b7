import { existsSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { codeOf } from '../../core/index.ts';
import { isWithin } from '../../disk/index.ts';
import { rememberIn, rulesOf, type Declaration } from '../../permissions/index.ts';
import type { Project } from '../../project/index.ts';
import { Permits } from '../../runtime/index.ts';
import { openExisting, type Store } from '../../store/index.ts';
import { realPath, searchPath, type Scope } from '../../tools/hosted/index.ts';
import type { Host } from './hosts/index.ts';
import { runsOutside } from './runs-outside.ts';

/** One agent of one project, under one host. */
export interface Setting {
  readonly host: Host;
  readonly project: Project;
  readonly agent: string;
  /** The real paths of Node and of `agentrt-hook`. */
  readonly program: readonly [node: string, script: string];
}

/** The gate's name. It is the same under every host, so they share grants and pauses. */
export const ownerOf = (agent: string): string => `hook/${agent}`;

/** For what the hook keeps between its processes. No tool or command can see it. */
export const stateFolder = ({ root }: Project): string => join(root, '.agentrt', 'hook');

export const cacheFolder = (project: Project): string => join(stateFolder(project), 'cache');

/** Lets this process use what earlier ones of the same build worked out from the declarations. */
export const useCache = ({ project, program: [, script] }: Setting): void =>
  rememberIn(join(cacheFolder(project), String(statSync(script).ctimeMs)));

/** Its time is that of the host's latest prompt. */
export const heardFile = ({ project, host }: Setting): string => join(stateFolder(project), `${host.name}.heard`);

/** The hook never makes a database: a new one would forget every cap, pause and doubt. */
async function openDatabase({ project, host }: Pick<Setting, 'project' | 'host'>): Promise<Store> {
  try {
    return await openExisting(project.db);
  } catch (error) {
    if (codeOf(error) !== 'store_not_found') throw error;
    const wayOut = `restore it, or start a new one with: agentrt-hook install ${host.name}`;
    throw new Error(`there is no database at ${project.db}; ${wayOut}`, { cause: error });
  }
}

export async function withDatabase<Result>(setting: Setting, work: (store: Store) => Promise<Result>): Promise<Result> {
  const store = await openDatabase(setting);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** A gate that only takes reports, and so needs no declaration. */
export const reportingGate = (store: Store, agent: string): Permits =>
  new Permits({ store, name: ownerOf(agent), tools: [], policy: () => ({ outcome: 'deny' }) });

/** What decides the hook's own code, as far as that lies in the project. */
export function ownCodeIn({ project, program: [node, script] }: Setting): string[] {
  const [installedIn = '', below] = script.split(`${sep}node_modules${sep}`);
  const checkout = dirname(dirname(dirname(script)));
  const code = below
    ? [join(installedIn, 'node_modules')]
    : ['dist', 'node_modules', 'package.json'].map((name) => join(checkout, name));
  const root = realPath(project.root);
  return [node, ...code].filter((path) => isWithin(root, path) && existsSync(path));
}

/** Without `isWriting` it is quicker, and only good for a verdict on a call that itself writes no file. */
export function scopeOf(setting: Setting, declaration: Declaration, isWriting = true): Scope {
  const root = realPath(setting.project.root);
  // A host looks for its shell and for git there, and runs them outside the sandbox.
  const searched = searchPath().filter((folder) => existsSync(folder) && isWithin(root, realPath(folder)));
  const guarded = [
    ...ownCodeIn(setting).map((path) => [path, "the hook's own code"] as const),
    ...searched.map((folder) => [folder, "a folder on the coding CLI's PATH"] as const),
    ...(isWriting ? runsOutside(root) : []),
  ];
  return { ...setting.project, declaration, rules: rulesOf(declaration), guarded };
}

/** The words that start every rewritten command. */
export const runnerWords = ({ program, project }: Setting): string[] => [...program, 'run', project.agentsDir];
