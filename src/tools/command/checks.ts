// Makes sure that every command is followed by its check. The command's baseline is on disk from before it starts until
// the check is done, so another process can finish the check after a crash.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isObject, messageOf } from '../../core/index.ts';
import { ifPresent, isWithin, livingPid, namesIn, ownName, remove, replaceFile, synced } from '../../disk/index.ts';
import { withWarnings, type CommandResult } from './process.ts';
import { setAsideLeftovers, stampOf, type Baseline } from './set-aside.ts';

export const checksFolder = (root: string): string => join(root, '.agentrt', 'commands');

/** Call it before the sandbox is planned, since only what exists by then can be hidden from the command. */
export function makeChecksFolder(root: string): void {
  if (!mkdirSync(checksFolder(root), { recursive: true })) return;
  for (const folder of [dirname(checksFolder(root)), root]) synced(folder, 'r');
}

const isTextList = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === 'string');

/** Undefined if the file has gone, which means that its check is done. */
function readBaseline(file: string): Baseline | undefined {
  try {
    const text = ifPresent(() => readFileSync(file, 'utf8'));
    if (text === undefined) return undefined;
    const value: unknown = JSON.parse(text);
    if (isObject(value) && isTextList(value['writable']) && isTextList(value['kept'])) {
      return { writable: value['writable'], kept: value['kept'] };
    }
    throw new Error('it is damaged');
  } catch (error) {
    throw new Error(
      `no command runs, as ${file} cannot be read (${messageOf(error)}); look for git repositories that a command left in the project, and then delete that file`,
      { cause: error },
    );
  }
}

/** The checks that are not done yet. A file's name begins with the name of the process that owes the check. */
function pendingChecks(root: string): { file: string; baseline: Baseline; hasOwner: boolean }[] {
  return namesIn(checksFolder(root)).flatMap((name) => {
    const file = join(checksFolder(root), name);
    const baseline = name.endsWith('.json') ? readBaseline(file) : undefined;
    return baseline ? [{ file, baseline, hasOwner: livingPid(name) !== undefined }] : [];
  });
}

const describeFailure = (failure: string): string =>
  `no more commands run until ${failure} can be checked for git repositories; give yourself access to it, or remove it`;

/** Does the checks that a dead process owed, or that failed. Gives what they set aside, and throws if one fails again. */
export async function finishInterruptedChecks(root: string): Promise<string[]> {
  const said: string[] = [];
  for (const { file, baseline, hasOwner } of pendingChecks(root)) {
    if (hasOwner) continue;
    const { notices, failure } = await setAsideLeftovers(root, baseline);
    said.push(...notices.map((notice) => `after an earlier command, ${notice}`));
    if (failure) throw new Error([describeFailure(failure), ...said].join('\n'));
    remove(file);
  }
  return said;
}

/** `finishInterruptedChecks` for a caller that only reports. A failure is one more warning: commands meet it again. */
export function checkAfterCrash(root: string): Promise<string[]> {
  return finishInterruptedChecks(root).catch((error: unknown) => [messageOf(error)]);
}

/** Of these links, those that no command still running could have made. */
export function withoutUncheckedLinks(root: string, links: readonly string[]): string[] {
  const running = pendingChecks(root).map(({ baseline }) => ({ ...baseline, kept: new Set(baseline.kept) }));
  return links.filter((link) =>
    running.every(
      ({ writable, kept }) =>
        !writable.some((folder) => isWithin(join(root, folder), link)) || kept.has(stampOf(relative(root, link), link)),
    ),
  );
}

/** Runs a command and then its check, whose findings become warnings of the result. */
export async function runThenCheck(
  root: string,
  baseline: Baseline,
  run: () => Promise<CommandResult>,
): Promise<CommandResult> {
  if (baseline.writable.length === 0) return run();
  const id = randomUUID();
  const file = join(checksFolder(root), `${ownName()}-${id}.json`);
  replaceFile(file, JSON.stringify(baseline));
  try {
    const result = await run();
    const { notices, failure } = await setAsideLeftovers(root, baseline);
    if (!failure) remove(file);
    return withWarnings(result, [...(failure ? [describeFailure(failure)] : []), ...notices]);
  } finally {
    // If the file is still there, the check was not finished. Without an owner it falls to the next command.
    ifPresent(() => renameSync(file, join(checksFolder(root), `unfinished-${id}.json`)));
  }
}
