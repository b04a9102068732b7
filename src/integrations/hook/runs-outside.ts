// Files of the project that name what git or a host later runs outside the sandbox. They are found by a look at the
// text of a few settings, since starting git or a parser would take as long as the whole hook.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { isWithin } from '../../disk/index.ts';
import { guardedServers, realPath, type Guarded } from '../../tools/hosted/index.ts';
import { mcpSettings } from './mcp-settings.ts';

/** Empty for a folder, and for a file that its own program could not read either. */
function textOf(file: string): string {
  try {
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}

/** The folders that `core.hooksPath` names. */
function gitHooks(root: string): Guarded[] {
  let top = root;
  while (!existsSync(join(top, '.git'))) {
    if (top === dirname(top)) return [];
    top = dirname(top);
  }
  const own = resolve(top, /^gitdir: (.*)/.exec(textOf(join(top, '.git')))?.[1] ?? '.git');
  const configs = [
    join(own, 'config.worktree'),
    resolve(own, textOf(join(own, 'commondir')).trim(), 'config'),
    join(homedir(), '.gitconfig'),
    join(process.env['XDG_CONFIG_HOME'] || join(homedir(), '.config'), 'git/config'),
  ];
  return configs
    .flatMap((file) => [
      ...textOf(file).matchAll(/^[ \t]*(?:\[core\][ \t]*)?hookspath[ \t]*=(?:"[^"\n]*"|[^#;\n])*/gim),
    ])
    .map(([line]) => line.replace(/^[^=]*=|"/g, '').trim())
    .map((path) => resolve(top, path.replace(/^~(?=\/)/, homedir())))
    .map((folder) => (basename(folder) === '_' ? dirname(folder) : folder)) // Husky's hooks run those above them.
    .filter((folder) => folder !== root && isWithin(root, realPath(folder)))
    .map((folder) => [folder, "git's hooks"]);
}

/** The values of a flag in any list of arguments, in JSON or TOML. */
const valuesOf = (flag: string, text: string): string[] =>
  [...text.matchAll(new RegExp(`["']--?${flag}(?:=|["']\\s*,\\s*["'])(.*?)["']\\s*[,\\]]`, 'g'))].map(
    ([, value = '']) =>
      value.replace(
        /\$\{(\w+)(?::-([^}]*))?\}/g,
        (_, name: string, otherwise?: string) => process.env[name] ?? otherwise ?? '.',
      ),
  );

/** The configs and databases of `agentrt-proxy`: those that a host's settings name, and one of the usual name. */
function proxies(root: string): Guarded[] {
  const texts = Object.values(mcpSettings(root))
    .flat()
    .map(textOf)
    .filter((text) => text.includes('agentrt-proxy'));
  const named = (flag: string): string[] =>
    texts
      .flatMap((text) => valuesOf(flag, text))
      .map((path) => resolve(root, path))
      .filter((path) => isWithin(root, realPath(path)));
  const usual = join(root, 'proxy.yaml');
  const configs = new Set([...named('config'), ...(/^\W?servers\W?:/im.test(textOf(usual)) ? [usual] : [])]);
  const databases = [
    ...[...configs].map((config) => join(dirname(config), '.agentrt')).filter((path) => existsSync(path)),
    ...named('db').flatMap((db) => ['', '-wal', '-shm', '-journal'].map((suffix) => db + suffix)),
  ];
  return [
    ...[...configs].flatMap((config): Guarded[] => {
      try {
        return guardedServers(root, config);
      } catch {
        return [[config, 'the config of MCP servers']]; // No proxy starts from it as it is.
      }
    }),
    ...databases.map((path): Guarded => [path, "the proxy's database"]),
  ];
}

/** `root` is real. */
export const runsOutside = (root: string): Guarded[] => [...gitHooks(root), ...proxies(root)];
