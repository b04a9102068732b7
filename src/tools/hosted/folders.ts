// A host's own listing and searching, which know nothing of the agent's permissions.
import { join } from 'node:path';
import { clip, type PolicyDecision } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import type { Scope } from '../builtin.ts';
import { listFolder } from '../files/listing.ts';
import { entryAt } from '../files/real-path.ts';
import { locate, projectPath, workspaceOf, type Workspace } from '../files/workspace.ts';

const MAX_ENTRIES = 50_000;

export interface FolderArgs {
  readonly path: string;
  readonly glob?: string;
}

/** The real path, from the project root, of a folder that the agent may look into. */
function openFolder(workspace: Workspace, { path: spelled, glob = '' }: FolderArgs): string {
  const path = projectPath(workspace, spelled);
  if (/(^|[{,])[/~]|\.\./.test(glob)) throw new Denial('a pattern must stay within its folder');
  const closed = workspace.protection.closed(join(workspace.root, path), 'read');
  if (closed) throw new Denial(`${path} is protected: no tool may read ${closed}`);
  if (path !== '' && !workspace.rules.readable.reaches(path)) workspace.rules.read(path);
  return path;
}

const allowed = ({ declaration: { permissions } }: Scope): PolicyDecision => {
  if (permissions.read.length === 0) throw new Denial('permissions.read allows nothing');
  return { outcome: 'allow', reason: `permissions.read "${clip(permissions.read.join('", "'), 400)}"` };
};

/** A listing shows names, also those of files that may not be read. */
export function judgeListing(args: FolderArgs, scope: Scope): PolicyDecision {
  openFolder(workspaceOf(scope), args);
  return allowed(scope);
}

/** Why a search of this folder could show what the agent may not read. Ignore files count for nothing: it can edit them. */
function riskBelow(workspace: Workspace, top: string): string | undefined {
  const { root, rules, protection } = workspace;
  const folders = [top];
  let seen = 0;
  for (const folder of folders) {
    const { entries, unnamed, problem } = listFolder(join(root, folder));
    if (problem || unnamed.length > 0) return `${folder || '.'} cannot be listed in full`;
    if ((seen += entries.length) > MAX_ENTRIES) return `it holds over ${MAX_ENTRIES} files`;
    for (const entry of entries) {
      const path = join(folder, entry.name);
      const isOpen = entry.isDirectory() || entry.isSymbolicLink() || rules.readable.match(path) !== undefined;
      if (!isOpen || protection.closed(join(root, path), 'read'))
        return `it holds ${path}, which this agent may not read`;
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return undefined;
}

export function judgeSearch(args: FolderArgs, scope: Scope): PolicyDecision {
  const workspace = workspaceOf(scope);
  if (!entryAt(join(workspace.root, projectPath(workspace, args.path)))?.isDirectory()) {
    return { outcome: 'allow', reason: locate(workspace, args.path, 'read').rule };
  }
  const risk = riskBelow(workspace, openFolder(workspace, args));
  if (!risk) return allowed(scope);
  throw new Denial(
    `this tool cannot be held to permissions.read in ${args.path}, as ${risk}; search a folder below it, or run grep in the shell`,
  );
}
