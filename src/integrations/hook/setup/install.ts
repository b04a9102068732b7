import { existsSync, mkdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { coderFor, surveyProject } from '../../../authoring/index.ts';
import { ifPresent, namesIn, remove, replaceFile } from '../../../disk/index.ts';
import { openStore } from '../../../store/index.ts';
import { realPath } from '../../../tools/hosted/index.ts';
import { cacheFolder, type Setting } from '../setting.ts';
import { CODEX_RULES_FILE, codexRules, flagsOf, groupsFor, SETTINGS_FILES } from './entries.ts';
import { ourHandlers, parseSettings, withGroups } from './settings-file.ts';

export type Change = readonly [verb: 'created' | 'updated' | 'kept' | 'removed', path: string];
type Place = Omit<Setting, 'agent'>;

/** With its byte order mark, if it has one. */
const textAt = (file: string): string | undefined => ifPresent(() => readFileSync(file, 'utf8'));

function put(file: string, text: string): Change {
  const before = textAt(file);
  if (before === text) return ['kept', file];
  const real = realPath(file);
  mkdirSync(dirname(real), { recursive: true });
  replaceFile(real, text, before === undefined ? {} : { mode: statSync(real).mode & 0o777 });
  return [before === undefined ? 'created' : 'updated', file];
}

/** Also the folders that held nothing else. */
function takeOut(file: string, root: string): Change {
  remove(file);
  for (
    let folder = dirname(file);
    folder !== root && realPath(folder) === folder && namesIn(folder).length === 0;
    folder = dirname(folder)
  )
    rmdirSync(folder);
  return ['removed', file];
}

/** Those that an earlier install was given. */
export function installedFlags({ host, project }: Place): ReturnType<typeof flagsOf> {
  const name = SETTINGS_FILES[host.name];
  return flagsOf(ourHandlers(parseSettings(textAt(join(project.root, name)) ?? '', name))[0]?.handler);
}

/** Never overwrites a declaration. The settings come last, so that a host that is running never meets half of it. */
export async function install(setting: Setting, holdSeconds: number): Promise<Change[]> {
  const { host, project, agent } = setting;
  const name = SETTINGS_FILES[host.name];
  const file = join(project.root, name);
  const settings = withGroups(textAt(file) ?? '', name, groupsFor(setting, holdSeconds));

  const declaration = join(project.agentsDir, agent, 'AGENT.md');
  const isNew = !existsSync(declaration);
  if (isNew) {
    const starter = coderFor(await surveyProject(project));
    mkdirSync(dirname(declaration), { recursive: true });
    writeFileSync(declaration, starter, { flag: 'wx' });
  }
  // It may have come with a clone.
  rmSync(cacheFolder(project), { recursive: true, force: true });
  await (await openStore(project.db)).close();
  return [
    [isNew ? 'created' : 'kept', declaration],
    ...(host.name === 'codex' ? [put(join(project.root, CODEX_RULES_FILE), codexRules(setting))] : []),
    put(file, settings),
  ];
}

/** The declaration and the runs stay. */
export function uninstall(place: Place): Change[] {
  const { root } = place.project;
  const name = SETTINGS_FILES[place.host.name];
  const [file, rules] = [join(root, name), join(root, CODEX_RULES_FILE)];
  const changes = place.host.name === 'codex' && existsSync(rules) ? [takeOut(rules, root)] : [];
  if (!installedFlags(place)) return changes;
  const rest = withGroups(textAt(file) ?? '', name, new Map());
  const isLink = realPath(file) !== join(realPath(dirname(file)), name.replace(/.*\//, ''));
  return [...changes, /^\s*\{\s*\}\s*$/.test(rest) && !isLink ? takeOut(file, root) : put(file, rest)];
}
