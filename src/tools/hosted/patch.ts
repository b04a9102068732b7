// A patch, judged as the calls of our own file tools that would make the same change.
import { allOf, type JsonObject, type PolicyDecision } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import type { Scope } from '../builtin.ts';
import { locateDeparting, MAX_CHANGE_MIB } from '../files/change.ts';
import { diffOf } from '../files/diff.ts';
import { ruleOf, termsOf, type Plan, type Touched } from '../files/plan.ts';
import { replacedText } from '../files/text.ts';
import { contentOf, locate, locateExisting, workspaceOf, type Workspace } from '../files/workspace.ts';
import { withRules } from '../ruled.ts';
import { undeclared } from '../toolbox.ts';
import { parsePatch, patchedText, type FilePatch } from './patch-format.ts';
import { plainPath } from './spelling.ts';

const MAX_FILES = 1000;

export interface PatchArgs extends JsonObject {
  readonly patch: string;
  /** The folder that its paths start from. */
  readonly cwd: string;
}

function toolsOf({ action, moveTo, lines }: FilePatch): string[] {
  if (action !== 'Update') return [action === 'Add' ? 'write_file' : 'delete_file'];
  if (moveTo === undefined) return ['edit_file'];
  return lines.some((line) => /^[-+]/.test(line)) ? ['move_file', 'edit_file'] : ['move_file'];
}

/** The tools whose work a patch does. None if it cannot be read. */
export function toolsInPatch(patch: string): string[] {
  try {
    return [...new Set(parsePatch(patch).flatMap(toolsOf))];
  } catch {
    return [];
  }
}

function touchedBy(patch: FilePatch, cwd: string, workspace: Workspace): Touched[] {
  const { action, moveTo } = patch;
  const path = plainPath(workspace.root, cwd, patch.path);
  const isLeaving = action === 'Delete' || moveTo !== undefined;
  const file = isLeaving ? locateDeparting(workspace, path) : locate(workspace, path, 'write');
  if (action === 'Update') locateExisting(workspace, path, 'read');
  const before = file.stats && contentOf(file, MAX_CHANGE_MIB);
  if (action === 'Delete') return [{ file, before, after: undefined }];
  const after = replacedText(file.path, before, patchedText(before?.toString() ?? '', patch));
  if (moveTo === undefined) return [{ file, before, after }];
  const target = locate(workspace, plainPath(workspace.root, cwd, moveTo), 'write');
  if (target.stats) throw new Denial(`${target.path} already exists; delete it first, or choose another name`);
  return [
    { file, before, after: undefined },
    { file: target, before: undefined, after },
  ];
}

const planOf = (summary: string, touched: readonly Touched[]): Plan => ({
  summary,
  touched,
  operations: [],
  diff: () => diffOf(touched),
});

const pathsOf = (touched: readonly Touched[]): string[] => touched.map(({ file }) => file.path);

/** The last word, with the rules of each tool applied to that tool's files. */
export async function judgePatch(args: PatchArgs, scope: Scope): Promise<PolicyDecision> {
  const { declaration } = scope;
  const workspace = workspaceOf(scope);
  const patches = parsePatch(args.patch);
  if (patches.length > MAX_FILES) throw new Denial(`the patch names over ${MAX_FILES} files; send it in parts`);
  const parts = patches.map((patch) => ({ tools: toolsOf(patch), touched: touchedBy(patch, args.cwd, workspace) }));
  const touched = parts.flatMap((part) => part.touched);
  const paths = pathsOf(touched);
  if (new Set(paths).size < paths.length) throw new Denial('the patch names a file twice; give each one section');

  const tools = [...new Set(parts.flatMap((part) => part.tools))];
  const filesOf = (tool: string): Touched[] => parts.flatMap((part) => (part.tools.includes(tool) ? part.touched : []));
  const verdicts = tools.map((tool) => {
    if (!declaration.tools.includes(tool)) return undeclared(tool, declaration);
    const permitted = {
      outcome: 'allow',
      reason: ruleOf(planOf('', filesOf(tool))),
      paths: pathsOf(filesOf(tool)),
    } as const;
    return withRules(declaration, { tool, effect: 'local_mutation', args }, permitted);
  });
  const denial = verdicts.find(({ outcome }) => outcome === 'deny');
  if (denial) return denial;

  const quorums = verdicts.flatMap(({ quorum }) => (quorum ? [{ count: 1, ...quorum }] : []));
  const summary = tools.map((tool) => `${tool.replace('_file', '')} ${pathsOf(filesOf(tool)).join(', ')}`).join('; ');
  return {
    outcome: verdicts.every(({ outcome }) => outcome === 'allow') ? 'allow' : 'require_approval',
    reason: [...new Set(verdicts.map(({ reason }) => reason))].join('; '),
    ...(await termsOf(planOf(summary, touched))),
    ...(quorums.length > 0 && { quorum: allOf(quorums) }),
    reviews: verdicts.flatMap(({ reviews = [] }) => reviews),
    // A grant is for one tool.
    grantable: tools.length === 1 && verdicts.every(({ grantable }) => grantable !== false),
    paths,
  };
}
