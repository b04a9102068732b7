// What every tool that changes files does: plan the change, show it, and carry it out only if no file changed meanwhile.
import { canonical, sha256, type PolicyDecision } from '../../core/index.ts';
import { commit, type Operation } from './commit.ts';
import type { Located } from './workspace.ts';

/** A file's content now and afterwards. Undefined is no file. */
export interface Touched {
  readonly file: Located;
  readonly before: Buffer | undefined;
  readonly after: Buffer | undefined;
}

/** A change, worked out against the files as they are now. */
export interface Plan {
  readonly summary: string;
  readonly touched: readonly Touched[];
  readonly operations: readonly Operation[];
  diff(): Promise<string>;
}

const capabilityOf = ({ touched }: Plan): unknown => ({
  files: touched.map(({ file, before }) => ({ path: file.path, sha256: before ? sha256(before) : null })),
});

/** What a file loses by being replaced with a new one, which is how a crash is kept from leaving half of it. */
function lossesOf({ operations }: Plan): { warnings?: string[] } {
  const warnings = operations.flatMap(({ kind, file: { path, stats } }) => {
    if (kind !== 'write' || !stats) return [];
    const me = process.getuid?.() ?? 0;
    return [
      ...(stats.nlink > 1 ? [`${path} has other hard links, which keep the old content`] : []),
      ...(stats.mode & 0o6000 ? [`${path} loses its setuid or setgid bit`] : []),
      ...(me !== 0 && stats.uid !== me ? [`${path} belongs to another user, and becomes yours`] : []),
    ];
  });
  return warnings.length > 0 ? { warnings } : {};
}

/** The permissions that let a plan's files be written. */
export const ruleOf = ({ touched }: Plan): string => [...new Set(touched.map(({ file }) => file.rule))].join(', ');

/** The members of a verdict that bind it to a plan, and show that. */
export async function termsOf(plan: Plan): Promise<Pick<PolicyDecision, 'kind' | 'capability' | 'presentation'>> {
  return {
    kind: 'file_change',
    capability: capabilityOf(plan),
    presentation: { summary: plan.summary, diff: await plan.diff(), ...lossesOf(plan) },
  };
}

/** `capability` is that of the verdict. `made` are the folders that it made, from the project root. */
export function carryOut(plan: Plan, capability: unknown): { result: object; made: string[] } {
  if (canonical(capabilityOf(plan)) !== canonical(capability)) {
    throw new Error('a file changed after this call was allowed, so nothing was done; read it and try again');
  }
  const made = commit(plan.operations);
  return { result: { done: plan.summary, paths: plan.touched.map(({ file }) => file.path), ...lossesOf(plan) }, made };
}
