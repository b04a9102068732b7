import { isUtf8 } from 'node:buffer';
import { lstatSync } from 'node:fs';
import { canonical, sanitize, sha256 } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import { objectSchema, PATH_SCHEMA, type Builtin } from '../builtin.ts';
import { commit, type Operation } from './commit.ts';
import { unifiedDiff } from './diff.ts';
import { from } from './real-path.ts';
import { contentOf, isBinary, locate, locateExisting, workspaceOf, type Located, type Workspace } from './workspace.ts';

const MAX_CHANGE_MIB = 4;
const MAX_MOVE_MIB = 64;

/** A change, worked out against the files as they are now. */
interface Plan {
  readonly summary: string;
  /** Each file that it touches, with its present content. */
  readonly touched: readonly { readonly file: Located; readonly before: Buffer | undefined }[];
  readonly operations: readonly Operation[];
  diff(): Promise<string>;
}

const capabilityOf = ({ touched }: Plan): unknown => ({
  files: touched.map(({ file, before }) => ({ path: file.path, sha256: before ? sha256(before) : null })),
});

/** The change is planned once for the verdict and again to execute it. It goes ahead only if no file changed between. */
function changeTool<Args>(
  described: Omit<Builtin<Args>, 'judge' | 'execute'>,
  planFor: (args: Args, workspace: Workspace) => Plan,
): Builtin<Args> {
  return {
    ...described,
    autoArgument: 'path',
    async judge(args, scope) {
      const plan = planFor(args, workspaceOf(scope));
      const paths = plan.touched.map(({ file }) => ({ path: file.path }));
      const rule = [...new Set(plan.touched.map(({ file }) => file.rule))].join(', ');
      return {
        ...scope.rules.change(described.name, paths, rule),
        kind: 'file_change',
        capability: capabilityOf(plan),
        presentation: { summary: plan.summary, diff: await plan.diff() },
      };
    },
    execute(args, scope, { capability }) {
      const plan = planFor(args, workspaceOf(scope));
      if (canonical(capabilityOf(plan)) !== canonical(capability)) {
        throw new Error('a file changed after this call was allowed, so nothing was done; read it and try again');
      }
      commit(plan.operations);
      return { done: plan.summary, paths: plan.touched.map(({ file }) => file.path) };
    },
  };
}

function rewrite(
  summary: string,
  files: readonly { file: Located; before: Buffer | undefined; after: string }[],
): Plan {
  if (files.some(({ after }) => Buffer.byteLength(after) > MAX_CHANGE_MIB * 2 ** 20)) {
    throw new Denial(`the new content is over this tool's limit of ${MAX_CHANGE_MIB} MiB`);
  }
  return {
    summary,
    touched: files,
    operations: files.map(({ file, after }) => ({ kind: 'write', file, content: after })),
    diff: async () =>
      (await Promise.all(files.map(({ file, before, after }) => unifiedDiff(file.path, before, after)))).join(''),
  };
}

/** A file to move or delete. A link is refused, because the caller could mean either the link or its target. */
function locateDeparting(workspace: Workspace, spelled: string): Located {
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
    return rewrite(`${before ? 'replace' : 'create'} ${file.path}`, [{ file, before, after: content }]);
  },
);

interface Edit {
  readonly path: string;
  readonly old: string;
  readonly new: string;
}

function applyEdit(text: string, edit: Edit, label: string): string {
  // Models write \n whatever the file has.
  const usesCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  const [old = '', replacement = ''] = [edit.old, edit.new].map((part) =>
    usesCrlf ? part.replace(/(?<!\r)\n/g, '\r\n') : part,
  );
  const at = text.indexOf(old);
  if (at < 0) throw new Denial(`${label}: \`old\` is not in the file; read it and copy the text exactly`);
  if (text.includes(old, at + 1)) throw new Denial(`${label}: \`old\` occurs more than once; add the lines around it`);
  return text.slice(0, at) + replacement + text.slice(at + old.length);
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
    const files = new Map<string, { file: Located; before: Buffer; after: string }>();
    for (const [index, edit] of edits.entries()) {
      const file = locate(workspace, edit.path, 'write');
      // Whether `old` is found tells what the file holds.
      locateExisting(workspace, edit.path, 'read');
      const earlier = files.get(file.path);
      const before = earlier?.before ?? contentOf(file, MAX_CHANGE_MIB);
      if (isBinary(before) || !isUtf8(before)) throw new Denial(`${file.path} is not a UTF-8 text file`);
      const after = applyEdit(earlier?.after ?? before.toString(), edit, `edit ${index + 1}, in ${file.path}`);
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
    return {
      summary: `move ${source.path} to ${file.path}`,
      touched: [
        { file: source, before: contentOf(source, MAX_MOVE_MIB) },
        { file, before: undefined },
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
    const before = contentOf(file, MAX_CHANGE_MIB);
    return {
      summary: `delete ${file.path}`,
      touched: [{ file, before }],
      operations: [{ kind: 'delete', file }],
      diff: () => unifiedDiff(file.path, before, undefined),
    };
  },
);
