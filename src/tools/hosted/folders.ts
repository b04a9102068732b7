// A host's own listing and searching, which know nothing of the agent's permissions.
import { join } from 'node:path';
import { type PolicyDecision } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import type { Scope } from '../builtin.ts';
import { listFolder } from '../files/listing.ts';
import { allowedToRead } from '../files/read.ts';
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

/** A listing shows names, also those of files that may not be read. */
export function judgeListing(args: FolderArgs, scope: Scope): PolicyDecision {
  openFolder(workspaceOf(scope), args);
  return allowedToRead(scope);
}

/** Whether a search with this glob may open a path. Only `*.ts` and `*.{ts,js}` mean the same to every host. */
function mayOpen(glob = ''): (path: string) => boolean {
  const [, one, several] = /^(?:\*\*\/)?\*\.(?:(\w+)|\{(\w+(?:,\w+)+)\})$/.exec(glob) ?? [];
  const endings = (one ?? several)?.toLowerCase().split(',');
  // The hook's own files come and go, so one may be there by the time of the search.
  if (!endings || endings.includes('json')) return () => true;
  return (path) => endings.some((ending) => `${path.toLowerCase()}/`.includes(`.${ending}/`));
}

/** Why a search of this folder could show what the agent may not read. Ignore files count for nothing: it can edit them. */
function riskBelow(workspace: Workspace, top: string, isSearched: (path: string) => boolean): string | undefined {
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
      if (isSearched(path) && (!isOpen || protection.closed(join(root, path), 'read')))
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
  const risk = riskBelow(workspace, openFolder(workspace, args), mayOpen(args.glob));
  if (!risk) return allowedToRead(scope);
  throw new Denial(
    `this tool cannot be held to permissions.read in ${args.path}, as ${risk}; search a folder below it, give a glob such as *.ts, or run grep in the shell`,
  );
}
