// How an action is typed and shown. The wrapper shares this, so that the two commands cannot drift apart.
import type { Action, Performed } from '../../librarian/index.ts';
import { notify, notOneOf, print, UsageError, type Flags, type Help } from '../shared/index.ts';

export const ACTION_FLAGS = { out: 'list', include: 'list', exclude: 'list', strict: 'switch' } as const;

export const ACTION_FLAGS_HELP: Help['flags'] = [
  ['--include PATTERN', 'catalog: read only what matches; may be repeated'],
  ['--exclude PATTERN', 'catalog: leave out what matches; may be repeated, or hold several patterns between commas'],
  ['--strict', 'catalog: write the catalog, then exit 2 if any file failed'],
];

const ACTIONS = ['catalog', 'validate', 'report'] as const;

export function actionOf([name, folder, extra]: readonly string[], flags: Flags<typeof ACTION_FLAGS>): Action {
  const action = ACTIONS.find((known) => known === name);
  if (!action) throw notOneOf(ACTIONS, name, 'action');
  if (!folder) throw new UsageError(`${action} needs a folder`);
  if (extra !== undefined) throw new UsageError(`${action} takes one folder, but "${extra}" follows it`);
  if (action !== 'catalog') {
    const stray = Object.keys(ACTION_FLAGS).find((flag) => flag in flags);
    if (stray) throw new UsageError(`${action} takes no --${stray}`);
    return { action, folder };
  }
  const { out: [out, secondOut] = [], include = [], exclude = [], strict = false } = flags;
  if (!out || secondOut !== undefined) throw new UsageError('catalog needs one --out DIR');
  return { action, source: folder, out, include, exclude, strict };
}

/** Runs `work` with a line of progress, if stderr is a terminal, and wipes that line afterwards. */
export async function withProgress<T>(
  work: (onProgress: (read: number, found: number) => void) => Promise<T>,
): Promise<T> {
  let shown = '';
  try {
    return await work((read, found) => {
      if (process.stderr.isTTY) process.stderr.write(`\r${(shown = `Read ${read} of ${found} files`)}`);
    });
  } finally {
    if (shown) process.stderr.write(`\r${' '.repeat(shown.length)}\r`);
  }
}

export function show({ output, notices }: Performed): void {
  if (output) print(output);
  for (const notice of notices) notify(notice);
}
