// How an action is typed and shown. The wrapper shares this, so that the two commands cannot drift apart.
import { closest } from '../../core/index.ts';
import type { Action, Performed } from '../../librarian/index.ts';
import { notify, print, UsageError, type Flags } from '../shared/index.ts';

export const ACTION_FLAGS = { out: 'list', include: 'list', exclude: 'list', strict: 'switch' } as const;

const ACTIONS = ['catalog', 'validate', 'report'] as const;

export function actionOf([name, folder, extra]: readonly string[], flags: Flags<typeof ACTION_FLAGS>): Action {
  const action = ACTIONS.find((known) => known === name);
  if (name === undefined) throw new UsageError('name an action: catalog, validate or report');
  if (!action) {
    const guess = closest(name, ACTIONS);
    throw new UsageError(`unknown action "${name}" (${guess ? `did you mean ${guess}?` : ACTIONS.join(', ')})`);
  }
  if (!folder) throw new UsageError(`${action} needs a folder`);
  if (extra !== undefined) throw new UsageError(`${action} takes one folder, but "${extra}" follows it`);
  if (action !== 'catalog') {
    const stray = Object.keys(ACTION_FLAGS).find((flag) => flag in flags);
    if (stray) throw new UsageError(`${action} does not take --${stray}`);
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
