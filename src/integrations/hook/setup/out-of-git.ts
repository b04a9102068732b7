// What install writes names this machine's paths, and a checkout must not take it away. So git should not know it.
import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { readText, replaceFile } from '../../../disk/index.ts';
import { loadGit, realPath } from '../../../tools/hosted/index.ts';

const MARK = '# agentrt-hook: for this machine only';

/** Undefined where there is no git or no repository. */
async function askGit(root: string, ...args: string[]): Promise<string | undefined> {
  const { gitIn, lineOf } = await loadGit();
  try {
    return lineOf(await gitIn(root, root)(args));
  } catch {
    return undefined;
  }
}

/** Puts these files of the project on the repository's own list of what to ignore, or takes them off it. */
export async function setExcluded(root: string, names: readonly string[], isExcluded: boolean): Promise<void> {
  const answer = await askGit(root, 'rev-parse', '--git-path', 'info/exclude', '--show-prefix');
  if (answer === undefined) return;
  const [path = '', prefix = ''] = answer.split('\n');
  const file = realPath(resolve(realPath(root), path));
  const before = readText(file);
  let text = before;
  for (const name of names) {
    const entry = `${MARK}\n/${prefix.replace(/[\\*?[]/g, '\\$&')}${name}\n`;
    if (!isExcluded) text = text.replace(entry, '');
    else if (!text.includes(entry)) text += (text === '' || text.endsWith('\n') ? '' : '\n') + entry;
  }
  if (text === before) return;
  mkdirSync(dirname(file), { recursive: true });
  replaceFile(file, text);
}

export async function trackedWarnings(root: string, names: readonly string[]): Promise<string[]> {
  const tracked = (await askGit(root, 'ls-files', '-z', '--', ...names)) ?? '';
  return names
    .filter((name) => tracked.split('\0').includes(name))
    .map(
      (name) =>
        `git tracks ${name}, so a checkout of your own can take the hook out, and a commit would publish this machine's paths; to stop that, run: git rm --cached ${name}`,
    );
}
