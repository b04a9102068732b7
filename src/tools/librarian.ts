import { join, posix } from 'node:path';
import { canonical, codeOf, cutEnd, sha256 } from '../core/index.ts';
import type { Performed } from '../librarian/index.ts';
import { Denial } from '../permissions/index.ts';
import { MAX_OUTPUT_BYTES, objectSchema, PATH_SCHEMA, type Builtin } from './builtin.ts';
import type { Access } from './files/protected.ts';
import { contentOf, locate, projectPath, workspaceOf, type Located, type Workspace } from './files/workspace.ts';

const MAX_REPLACED_MIB = 500;
const PATTERNS = { type: 'array', maxItems: 100, items: { type: 'string', minLength: 1, maxLength: 1024 } };

interface CatalogArgs {
  readonly source: string;
  readonly out: string;
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
}

const librarian = (): Promise<typeof import('../librarian/index.ts')> => import('../librarian/index.ts');

/**
 * Locates a file of a catalog. A link is denied: the librarian would not follow it, so a verdict on
 * its target would be about another file.
 */
function locateIn(workspace: Workspace, folder: string, name: string, access: Access): Located {
  const path = posix.join(folder, name);
  const file = locate(workspace, path, access);
  if (file.path !== path)
    throw new Denial(`${path} is a link, which the librarian does not follow; choose another folder`);
  return file;
}

function resultOf({ exitCode, output, notices }: Performed): unknown {
  return { ok: exitCode === 0, text: cutEnd([output, ...notices].join('\n').trim(), MAX_OUTPUT_BYTES) };
}

async function planCatalog(args: CatalogArgs, workspace: Workspace) {
  const { CATALOG_FILES } = await librarian();
  const [source, out] = [projectPath(workspace, args.source), projectPath(workspace, args.out)];
  if (source !== '' && !workspace.rules.readable.reaches(source)) {
    throw new Denial(`nothing under ${source} is within permissions.read`);
  }
  const closed = workspace.protection.closed(join(workspace.root, source), 'read');
  if (closed) throw new Denial(`${source} is protected: no tool may read ${closed}`);
  const files = CATALOG_FILES.map((name) => locateIn(workspace, out, name, 'write'));
  const replaced = files.map((file) => ({
    path: file.path,
    sha256: file.stats ? sha256(contentOf(file, MAX_REPLACED_MIB)) : null,
  }));
  return { source, out, files, capability: { source, files: replaced } };
}

export const catalog: Builtin<CatalogArgs> = {
  name: 'catalog',
  description:
    'Catalog the agents, skills and prompts that you may read under `source`, as four files in the folder `out`. ' +
    'A pattern without a slash matches any one part of a path.',
  input: objectSchema({ source: PATH_SCHEMA, out: PATH_SCHEMA }, { include: PATTERNS, exclude: PATTERNS }),
  effect: 'local_mutation',
  risk: 'medium',
  uses: ['read', 'write'],
  hasPaths: true,
  async judge(args, scope) {
    const { source, files, capability } = await planCatalog(args, workspaceOf(scope));
    const changes = files.map(({ path, stats }) => `${stats ? 'replace' : 'create'} ${path}`);
    return {
      outcome: 'allow',
      reason: [...new Set(files.map(({ rule }) => rule))].join(', '),
      paths: files.map(({ path }) => path),
      kind: 'catalog',
      capability,
      presentation: { summary: `catalog ${source || 'the project'}: ${changes.join(', ')}` },
    };
  },
  async execute(args, scope, { capability, signal }) {
    const workspace = workspaceOf(scope);
    const { source, out, capability: present } = await planCatalog(args, workspace);
    if (canonical(present) !== canonical(capability)) {
      throw new Error('a file changed after this call was allowed, so nothing was done; try again');
    }
    const mayRead = (path: string): boolean => {
      try {
        // A linked skill must be readable both by the name that the catalog gives it and where it really is.
        const named = posix.join(source, path);
        workspace.rules.read(named);
        return (
          Boolean(locate(workspace, named, 'read')) && !workspace.protection.closed(join(workspace.root, named), 'read')
        );
      } catch (error) {
        if (codeOf(error) === undefined) throw error;
        return false;
      }
    };
    const { perform } = await librarian();
    const folders = { source: join(workspace.root, source), out: join(workspace.root, out) };
    return resultOf(await perform({ ...args, ...folders, action: 'catalog' }, { mayRead, signal }));
  },
};

function readingTool(action: 'validate' | 'report', description: string): Builtin<{ path: string }> {
  const plan = async (path: string, workspace: Workspace): Promise<{ folder: string; rule: string }> => {
    const folder = projectPath(workspace, path);
    const rules = (await librarian()).DATA_FILES.map((name) => locateIn(workspace, folder, name, 'read').rule);
    return { folder: join(workspace.root, folder), rule: [...new Set(rules)].join(', ') };
  };
  return {
    name: action,
    description,
    input: objectSchema({ path: PATH_SCHEMA }),
    effect: 'read_only',
    risk: 'low',
    uses: ['read'],
    judge: async ({ path }, scope) => ({ outcome: 'allow', reason: (await plan(path, workspaceOf(scope))).rule }),
    async execute({ path }, scope) {
      const { folder } = await plan(path, workspaceOf(scope));
      return resultOf(await (await librarian()).perform({ action, folder }));
    },
  };
}

export const validate = readingTool('validate', 'Check the catalog in the folder `path` against its schemas.');
export const report = readingTool(
  'report',
  'Review the catalog in the folder `path`: its counts, worst files, closest pairs, possible secrets and broad tool scopes.',
);
