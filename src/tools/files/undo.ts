// Putting back what a run's file tools changed. It is a tool of the person's, which no agent can be given.
import { rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { allOf, codeOf, messageOf, sha256 } from '../../core/index.ts';
import { Denial, escapeGlob, rulesOf } from '../../permissions/index.ts';
import { judgeByRules } from '../../permissions/rules/index.ts';
import { objectSchema, type Builtin, type Scope } from '../builtin.ts';
import { MAX_KEPT_MIB, type ChangedFile, type ChangeRecord } from './change-record.ts';
import type { Operation } from './commit.ts';
import { diffOf } from './diff.ts';
import { carryOut, termsOf, type Plan, type Touched } from './plan.ts';
import { realPath } from './real-path.ts';
import { contentOf, locate, workspaceOf, type Workspace } from './workspace.ts';

/** One step's change. */
export interface Change extends ChangeRecord {
  readonly tool: string;
}

export interface UndoPlan extends Plan {
  /** Why a file is left as it is, by its path. */
  readonly refused: ReadonlyMap<string, string>;
}

const bytesBefore = ({ before }: ChangedFile): Buffer | undefined =>
  before ? Buffer.from(before.base64, 'base64') : undefined;
const digestOf = (bytes: Buffer | undefined): string | null => (bytes ? sha256(bytes) : null);

/** What takes a file back over all its changes, oldest first. Nothing if it is as it was. Throws if that loses anything. */
function reversal(
  workspace: Workspace,
  path: string,
  changes: readonly ChangedFile[],
): [Touched, Operation] | undefined {
  const file = locate(workspace, path, 'write');
  if (file.path !== path) throw new Denial('it is now reached through a link');
  const now = file.stats && contentOf(file, 2 * MAX_KEPT_MIB);
  const [original, ...later] = changes.map(bytesBefore);
  if (digestOf(now) === digestOf(original)) return undefined;
  if (digestOf(now) !== changes.at(-1)?.after) throw new Denial('it has changed since');
  if (later.some((before, at) => digestOf(before) !== changes[at]?.after)) {
    throw new Denial("something else changed it between two of the run's changes");
  }
  const touched = { file, before: now, after: original };
  if (!original) return [touched, { kind: 'delete', file }];
  const wasRemoved = changes.some(({ after }) => after === null);
  return [touched, { kind: 'write', file, content: original, mode: wasRemoved ? changes[0]?.before?.mode : undefined }];
}

export function planUndo(scope: Scope, changes: readonly Change[]): UndoPlan {
  const histories = new Map<string, ChangedFile[]>();
  for (const file of changes.flatMap(({ files }) => files)) {
    histories.set(file.path, [...(histories.get(file.path) ?? []), file]);
  }
  // The run was allowed these files. That its agent has since lost them, perhaps because of it, must not stop an undo.
  const permissions = { ...scope.declaration.permissions, write: [...histories.keys()].map(escapeGlob) };
  const workspace = workspaceOf({ ...scope, rules: rulesOf({ ...scope.declaration, permissions }) });

  const reversals = new Map<string, [Touched, Operation]>();
  const refused = new Map<string, string>();
  for (const [path, history] of histories) {
    try {
      const found = reversal(workspace, path, history);
      if (found) reversals.set(path, found);
    } catch (error) {
      if (codeOf(error) === undefined) throw error;
      refused.set(path, messageOf(error));
    }
  }
  // Undoing half of a move would delete the only copy. This loop also reaches the paths that it adds.
  const moves = changes.filter(({ tool }) => tool === 'move_file').map(({ files }) => files.map(({ path }) => path));
  for (const path of refused.keys()) {
    for (const other of moves.filter((pair) => pair.includes(path)).flat()) {
      if (reversals.delete(other)) refused.set(other, `it was moved to or from ${path}, which is left as it is`);
    }
  }

  const touched = [...reversals.values()].map(([file]) => file);
  return {
    summary: `put back ${touched.map(({ file }) => file.path).join(', ')}`,
    touched,
    // What is deleted goes last, so that a crash in a move leaves both copies.
    operations: [...reversals.values()]
      .map(([, one]) => one)
      .sort((a, b) => +(a.kind === 'delete') - +(b.kind === 'delete')),
    diff: () => diffOf(touched),
    refused,
  };
}

function removeEmptyFolders(root: string, changes: readonly Change[]): void {
  for (const folder of changes
    .flatMap(({ folders }) => folders)
    .sort()
    .reverse()) {
    try {
      if (realPath(join(root, folder)) === join(root, folder)) rmdirSync(join(root, folder));
    } catch {
      // It holds something else by now, or has gone.
    }
  }
}

/** The tool that undoes `changes`. It needs an approval unless `auto` lets the agent make each of them unasked. */
export function undoTool(changes: readonly Change[]): Builtin<unknown> {
  return {
    name: 'undo',
    description: "Put back what a run's file tools changed.",
    input: objectSchema({ run: { type: 'string' } }),
    effect: 'local_mutation',
    risk: 'medium',
    uses: ['write'],
    appliesRules: true,
    async judge(_, scope) {
      const plan = planUndo(scope, changes);
      if (plan.touched.length === 0) throw new Denial('nothing is left to put back');
      const paths = new Set(plan.touched.map(({ file }) => file.path));
      // Each file is put back under the rules of the tool that changed it.
      const verdicts = changes.flatMap(({ tool, files }) =>
        files
          .filter(({ path }) => paths.has(path))
          .map(({ path }) => judgeByRules(scope.declaration, { tool, effect: 'local_mutation', args: { path } })),
      );
      const denial = verdicts.find(({ outcome }) => outcome === 'deny');
      if (denial) throw new Denial(denial.rule ?? '');
      const isAuto = verdicts.every(({ outcome }) => outcome === 'allow');
      const quorums = verdicts.flatMap(({ quorum }) => quorum ?? []);
      return {
        outcome: isAuto ? 'allow' : 'require_approval',
        reason: `${isAuto ? 'auto rules cover' : 'no auto rule covers some of'} the changes that it undoes`,
        ...(quorums.length > 0 && { quorum: allOf(quorums) }),
        grantable: false,
        ...(await termsOf(plan)),
      };
    },
    execute(_, scope, { capability }) {
      const { result } = carryOut(planUndo(scope, changes), capability);
      removeEmptyFolders(realPath(scope.root), changes);
      return result;
    },
  };
}
