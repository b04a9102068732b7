// A call in the few words that a terminal shows of it.
import { clip, isList, isObject, shellWord, type StepRecord } from '../core/index.ts';

const MAX_TARGET_CHARACTERS = 100;
const TARGET_KEYS = ['path', 'argv', 'url', 'query', 'pattern', 'agent'];

const isText = (value: unknown): value is string => typeof value === 'string';

/** Quoted as a shell would need them, which also shows where a model's words end. */
const quoted = (words: readonly unknown[], separator: string): string =>
  clip(words.filter(isText).map(shellWord).join(separator), MAX_TARGET_CHARACTERS);

export const pathList = (paths: readonly unknown[]): string => quoted([...new Set(paths)], ', ');

/** What a call acts on. */
export function targetOf(args: unknown): string {
  if (!isObject(args)) return '';
  const { from, to, edits } = args;
  if (isText(from) && isText(to)) return quoted([from, to], ' -> ');
  if (isList(edits)) return pathList(edits.map((edit) => isObject(edit) && edit['path']));
  const named = TARGET_KEYS.map((key) => args[key]).find((value) => value !== undefined);
  return quoted([named ?? Object.values(args).find(isText)].flat(), ' ');
}

/** What the gate said of an ended step, and how it went. `exitCode` is that of a command. */
export function verdictOf({ status, observation, policy, approvalId, summary }: StepRecord, exitCode: unknown): string {
  const why = summary ? ` (${summary})` : '';
  if (status === 'cancelled') return 'cancelled';
  if (status === 'denied' || status === 'rejected') return status + why;
  if (observation === 'invalid_reply') return `sent back${why}`;
  if (policy === null) return `refused${why}`;
  if (observation === 'resolved') return `interrupted, and ${status === 'done' ? 'happened' : 'did not happen'}`;
  const verdict = approvalId === null ? 'allowed' : 'approved';
  if (status !== 'done') return `${verdict}, but failed${why}`;
  if (exitCode === null) return `${verdict}, but was stopped`;
  return typeof exitCode === 'number' && exitCode !== 0 ? `${verdict}, exit code ${exitCode}` : verdict;
}
