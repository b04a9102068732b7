// The project as an agent with the default permissions would find it, for writing declarations that fit it.
import { isWithin } from '../disk/index.ts';
import { globSet, parseDeclaration, rulesOf } from '../permissions/index.ts';
import type { Project } from '../project/index.ts';
import { outsideOf } from './command/system.ts';
import { entryFor, foldersNeededBy } from './command/toolchains.ts';
import { walk } from './files/walk.ts';
import { workspaceOf, type Workspace } from './files/workspace.ts';

const MAX_FILES = 200_000;
const TEMPLATES = '**/.env.{example,sample,template,dist,defaults}';

function defaultWorkspace(project: Project): Workspace {
  const declaration = parseDeclaration('', `---\npermissions: { read: ["**", "${TEMPLATES}"] }\n---`);
  return workspaceOf({ ...project, declaration, rules: rulesOf(declaration) });
}

/** The first 200,000 files that git does not ignore. Of `.env` files, only templates. */
export async function projectFiles(project: Project): Promise<string[]> {
  const files: string[] = [];
  for await (const path of walk(defaultWorkspace(project), globSet(['**', TEMPLATES]), new AbortController().signal)) {
    if (files.push(path) >= MAX_FILES) break;
  }
  return files;
}

/** The entries of `permissions.toolchains` that these programs need on this machine. */
export function toolchainsFor(project: Project, programs: readonly string[]): string[] {
  const workspace = defaultWorkspace(project);
  const { root } = workspace;
  const { has } = outsideOf(workspace, [], []);
  const folders = programs.flatMap((name) => foldersNeededBy(name, root, (path) => isWithin(root, path) || has(path)));
  return [...new Set(folders)].map((folder) => entryFor(root, folder));
}
