import { relative } from 'node:path';
import { canonical, clip, counted, messageOf, sanitize, sha256, UnknownOutcomeError } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import { objectSchema, PATH_SCHEMA, type Builtin, type Scope } from '../builtin.ts';
import { workspaceOf } from '../files/workspace.ts';
import { lineOf } from './program.ts';
import { branchOf, openRepository, refFor, type Repository } from './repository.ts';
import { checkoutFor, selectChanges, targetOf, type Selection } from './selection.ts';
import { buildTree, setEntries, type Tree } from './tree.ts';

/** The most paths that a result lists. */
const MAX_LISTED = 100;

interface Args {
  readonly message: string;
  readonly paths?: readonly string[];
  readonly branch?: string;
}

/** A commit, worked out against the checkout as it is now. */
interface Plan {
  readonly repository: Repository;
  /** Its top, from the project root. */
  readonly location: string;
  readonly ref: string;
  readonly message: string;
  readonly tree: Tree<Selection['files'][number]>;
  readonly leftOut: readonly string[];
}

async function planFor({ message, paths = ['.'], branch }: Args, scope: Scope, store: boolean): Promise<Plan> {
  if (message.trim() === '' || message.includes('\0')) throw new Denial('the message is blank, or holds a NUL');
  const workspace = workspaceOf(scope);
  const targets = paths.map((path) => targetOf(workspace, path));
  const repository = await openRepository(workspace.root, checkoutFor(targets));
  const ref = await refFor(repository, branch);
  const { files, leftOut } = await selectChanges(workspace, repository, targets);
  const tree = await buildTree(repository, files, { store });
  if (tree.differences.length === 0) {
    const others = leftOut.length > 0 ? `; you may not write ${clip(leftOut.join(', '), 400)}` : '';
    throw new Denial(`there is nothing to commit among the files that you may read and write${others}`);
  }
  const location = relative(workspace.root, repository.top) || '.';
  return { repository, location, ref, message: `${message.trimEnd()}\n`, tree, leftOut };
}

const capabilityOf = ({ repository, location, ref, message, tree }: Plan): unknown => ({
  repository: location,
  tree: tree.id,
  parent: repository.head,
  checked_out: repository.ref,
  ref,
  message_sha256: sha256(message),
});

function summaryOf({ repository, location, ref, tree }: Plan): string {
  const count = tree.differences.length;
  const branch = ref === repository.ref ? branchOf(ref) : `the new branch ${branchOf(ref)}`;
  const where = location === '.' ? '' : ` in the repository at ${location}`;
  return `commit ${counted(count, 'file')} to ${ref === 'HEAD' ? 'the detached HEAD' : branch}${where}`;
}

/** What the diff does not show, and the user might not expect. */
function warningsOf({ repository, tree }: Plan): { warnings?: string[] } {
  const restaged = tree.differences.flatMap(({ file: { path, indexed }, before, after }) =>
    indexed && indexed.id !== before.id && indexed.id !== after.id ? [path] : [],
  );
  const warnings = [
    ...(restaged.length > 0 ? [`this replaces an earlier staged version of ${clip(restaged.join(', '), 1000)}`] : []),
    ...(repository.signsCommits ? ['the commit is not signed, although commit.gpgSign is set'] : []),
  ];
  return warnings.length > 0 ? { warnings } : {};
}

/**
 * Stages the files, then moves the branch if it is still where it was. In that order a locked index changes nothing, and
 * a crash between the two leaves the files staged for the same commit.
 */
async function publish({ repository, ref, message, tree }: Plan, commit: string): Promise<void> {
  const { git, head } = repository;
  const isNewBranch = ref !== repository.ref;
  const staged = tree.differences.map(({ file, after }) => [file.name, after] as const);
  const unstaged = tree.differences.map(({ file }) => [file.name, file.indexed] as const);
  const unknown = (state: string, error: unknown): never => {
    throw new UnknownOutcomeError(`${state}: ${messageOf(error)}`, { cause: error });
  };

  await setEntries(git, staged, commit.length);
  try {
    // Without this, the new entries lack their files' times, and git's plumbing takes the files for changed.
    await git(['update-index', '-q', '--ignore-submodules', '--unmerged', '--refresh']);
    const reason = `commit: ${clip(message.trim().split('\n', 1).join(''), 200)}`;
    await git(['update-ref', '-m', reason, ref, commit, isNewBranch ? '' : (head ?? '')]);
  } catch (error) {
    try {
      const tip = lineOf(await git(['rev-parse', '--quiet', '--verify', ref], { mayFindNothing: true }));
      if (tip === commit) throw error;
      await setEntries(git, unstaged, commit.length);
    } catch {
      unknown(`the files are staged, and ${commit} may be on ${branchOf(ref)}`, error);
    }
    throw error;
  }
  if (!isNewBranch) return;
  // `git switch -` reads this wording to find the way back.
  const origin = repository.ref === 'HEAD' ? head : branchOf(repository.ref);
  await git(['symbolic-ref', '-m', `checkout: moving from ${origin} to ${branchOf(ref)}`, 'HEAD', ref]).catch(
    (error: unknown) => unknown(`${commit} is on ${branchOf(ref)}, which could not be checked out`, error),
  );
}

export const gitCommit: Builtin<Args> = {
  name: 'git_commit',
  description:
    'Commit changed, new and deleted files as they now are. Without `paths`, it takes every change that you may write.',
  input: objectSchema(
    { message: { type: 'string', minLength: 1, maxLength: 20_000 } },
    {
      paths: { type: 'array', minItems: 1, maxItems: 200, items: PATH_SCHEMA, description: 'Files or folders' },
      branch: { type: 'string', minLength: 1, maxLength: 200, description: 'A new branch to make and switch to' },
    },
  ),
  effect: 'local_mutation',
  risk: 'medium',
  uses: ['read', 'write'],
  hasPaths: true,
  async judge(args, scope) {
    const plan = await planFor(args, scope, false);
    const { differences, diff } = plan.tree;
    const paths = differences.map(({ file }) => file.path);
    const rule = [...new Set(differences.map(({ file }) => file.rule))].join(', ');
    return {
      outcome: 'allow',
      reason: rule,
      paths,
      kind: 'git_commit',
      capability: capabilityOf(plan),
      presentation: {
        summary: summaryOf(plan),
        author: plan.repository.author,
        ...warningsOf(plan),
        files: differences.map(({ status, file }) => `${status} ${sanitize(file.path)}\n`).join(''),
        diff,
      },
    };
  },
  async execute(args, scope, { capability, signal }) {
    const plan = await planFor(args, scope, true);
    if (canonical(capabilityOf(plan)) !== canonical(capability)) {
      throw new Error('the files or the branch changed after this call was allowed, so nothing was committed');
    }
    const { repository, ref, message, tree, leftOut } = plan;
    const parent = repository.head === null ? [] : ['-p', repository.head];
    const made = await repository.git(['commit-tree', '--no-gpg-sign', ...parent, tree.id], { input: message });
    signal.throwIfAborted();
    await publish(plan, lineOf(made));
    return {
      done: summaryOf(plan),
      commit: lineOf(made),
      branch: ref === 'HEAD' ? null : branchOf(ref),
      paths: tree.differences.slice(0, MAX_LISTED).map(({ file }) => file.path),
      ...(leftOut.length > 0 && { left_out: leftOut.slice(0, MAX_LISTED) }),
      ...warningsOf(plan),
    };
  },
};
