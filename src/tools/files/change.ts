import { lstatSync } from 'node:fs';
import { sanitize } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import { WithAttachment } from '../../runtime/index.ts';
import { objectSchema, PATH_SCHEMA, type Builtin } from '../builtin.ts';
import { encodeChange } from './change-record.ts';
import { diffOf } from './diff.ts';
import { carryOut, ruleOf, termsOf, type Plan, type Touched } from './plan.ts';
import { from } from './real-path.ts';
import { editedText, replacedText, type Replacement } from './text.ts';
import { contentOf, locate, locateExisting, workspaceOf, type Located, type Workspace } from './workspace.ts';

export const MAX_CHANGE_MIB = 4;
const MAX_MOVE_MIB = 64;

type Rewritten = Touched & { readonly after: Buffer };

/** The change is planned once for the verdict and again to execute it. */
function changeTool<Args>(
  described: Omit<Builtin<Args>, 'judge' | 'execute'>,
  planFor: (args: Args, workspace: Workspace) => Plan,
): Builtin<Args> {
  return {
    ...described,
    hasPaths: true,
    async judge(args, scope) {
      const plan = planFor(args, workspaceOf(scope));
      const paths = plan.touched.map(({ file }) => file.path);
      return { outcome: 'allow', reason: ruleOf(plan), paths, ...(await termsOf(plan)) };
    },
    execute(args, scope, { capability }) {
      const plan = planFor(args, workspaceOf(scope));
      const { result, made } = carryOut(plan, capability);
      const record = scope.store && encodeChange(plan, made);
      return record ? new WithAttachment(result, record) : result;
    },
  };
}

function rewrite(summary: string, files: readonly Rewritten[]): Plan {
  if (files.some(({ after }) => after.length > MAX_CHANGE_MIB * 2 ** 20)) {
    throw new Denial(`the new content is over this tool's limit of ${MAX_CHANGE_MIB} MiB`);
  }
  return {
    summary,
    touched: files,
    operations: files.map(({ file, after }) => ({ kind: 'write', file, content: after })),
    diff: () => diffOf(files),
  };
}

/** A file to move or delete. A link is refused, because the caller could mean either the link or its target. */
export function locateDeparting(workspace: Workspace, spelled: string): Located {
  const file = locateExisting(workspace, spelled, 'write');
  if (lstatSync(from(workspace.root, spelled), { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new Denial(`${spelled} is a link to ${file.path}; links are left alone, so name the file itself`);
  }
  return file;
}

export const writeFile = changeTool<{ path: string; content: string }>(
  {
    name: 'write_file',
    description: 'Create a file, or replace all of its content. Missing folders are made.',
    input: objectSchema({ path: PATH_SCHEMA, content: { type: 'string' } }),
    effect: 'local_mutation',
    risk: 'medium',
    uses: ['write'],
  },
  ({ path, content }, workspace) => {
    if (path.endsWith('/')) throw new Denial(`${path} names a folder; give the path of a file`);
    const file = locate(workspace, path, 'write');
    const before = file.stats && contentOf(file, MAX_CHANGE_MIB);
    const after = replacedText(file.path, before, content);
    return rewrite(`${before ? 'replace' : 'create'} ${file.path}`, [{ file, before, after }]);
  },
);

interface Edit extends Replacement {
  readonly path: string;
}

export const editFile = changeTool<{ edits: readonly Edit[] }>(
  {
    name: 'edit_file',
    description:
      'Replace text in one or more files. Each `old` must occur exactly once. Edits apply in order, all or none.',
    input: objectSchema({
      edits: {
        type: 'array',
        minItems: 1,
        maxItems: 100,
        items: objectSchema({ path: PATH_SCHEMA, old: { type: 'string', minLength: 1 }, new: { type: 'string' } }),
      },
    }),
    effect: 'local_mutation',
    risk: 'medium',
    uses: ['read', 'write'],
  },
  ({ edits }, workspace) => {
    const files = new Map<string, Rewritten>();
    for (const [index, edit] of edits.entries()) {
      const file = locate(workspace, edit.path, 'write');
      // Whether `old` is found tells what the file holds.
      locateExisting(workspace, edit.path, 'read');
      const earlier = files.get(file.path);
      const before = earlier?.before ?? contentOf(file, MAX_CHANGE_MIB);
      const after = editedText(earlier?.after ?? before, edit, `edit ${index + 1}, in ${file.path}`);
      files.set(file.path, { file, before, after });
    }
    return rewrite(`edit ${[...files.keys()].join(', ')}`, [...files.values()]);
  },
);

export const moveFile = changeTool<{ from: string; to: string }>(
  {
    name: 'move_file',
    description: 'Move or rename one file. The destination must not exist.',
    input: objectSchema({ from: PATH_SCHEMA, to: PATH_SCHEMA }),
    effect: 'local_mutation',
    risk: 'medium',
    uses: ['read', 'write'],
  },
  (args, workspace) => {
    const source = locateDeparting(workspace, args.from);
    // Else a file could be moved to where it may be read.
    locate(workspace, args.from, 'read');
    if (args.to.endsWith('/')) throw new Denial(`${args.to} names a folder; give the file's whole new path`);
    const file = locate(workspace, args.to, 'write');
    if (file.stats) throw new Denial(`${file.path} already exists; delete it first, or choose another name`);
    const [oldName, newName] = [sanitize(source.path), sanitize(file.path)];
    const content = contentOf(source, MAX_MOVE_MIB);
    return {
      summary: `move ${source.path} to ${file.path}`,
      touched: [
        { file: source, before: content, after: undefined },
        { file, before: undefined, after: content },
      ],
      operations: [{ kind: 'move', source, file }],
      diff: async () => `diff --git a/${oldName} b/${newName}\nrename from ${oldName}\nrename to ${newName}\n`,
    };
  },
);

export const deleteFile = changeTool<{ path: string }>(
  {
    name: 'delete_file',
    description: 'Delete one file.',
    input: objectSchema({ path: PATH_SCHEMA }),
    effect: 'destructive',
    risk: 'high',
    uses: ['write'],
  },
  ({ path }, workspace) => {
    const file = locateDeparting(workspace, path);
    const touched = [{ file, before: contentOf(file, MAX_CHANGE_MIB), after: undefined }];
    return {
      summary: `delete ${file.path}`,
      touched,
      operations: [{ kind: 'delete', file }],
      diff: () => diffOf(touched),
    };
  },
);
