import { existsSync, mkdirSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { coderFor, surveyProject } from '../../../authoring/index.ts';
import { messageOf } from '../../../core/index.ts';
import { ifPresent, namesIn, readText, readUtf8, remove, replaceFile } from '../../../disk/index.ts';
import { openStore } from '../../../store/index.ts';
import { realPath } from '../../../tools/hosted/index.ts';
import { cacheFolder, type Setting } from '../setting.ts';
import { importedRules } from './claude-rules.ts';
import { CODEX_RULES_FILE, codexRules, filesWrittenFor, flagsOf, groupsFor, SETTINGS_FILES } from './entries.ts';
import { setExcluded } from './out-of-git.ts';
import { ourHandlers, parseSettings, withGroups } from './settings-file.ts';

export type Change = readonly [verb: 'created' | 'updated' | 'kept' | 'removed', path: string];
type Place = Omit<Setting, 'agent'>;

/** With its byte order mark, if it has one. */
function textAt(file: string): string | undefined {
  try {
    return ifPresent(() => readUtf8(file));
  } catch (cause) {
    throw new Error(`cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
}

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
export function installedFlags({ host, project }: Pick<Place, 'host' | 'project'>): ReturnType<typeof flagsOf> {
  const name = SETTINGS_FILES[host.name];
  return flagsOf(ourHandlers(parseSettings(readText(join(project.root, name)), name))[0]?.handler);
}

function settingsWithHook(setting: Setting, holdSeconds: number): string {
  const name = SETTINGS_FILES[setting.host.name];
  return withGroups(textAt(join(setting.project.root, name)) ?? '', name, groupsFor(setting, holdSeconds));
}

export function writeHook(setting: Setting, holdSeconds: number): Change[] {
  const { host, project } = setting;
  return [
    ...(host.name === 'codex' ? [put(join(project.root, CODEX_RULES_FILE), codexRules(setting))] : []),
    put(join(project.root, SETTINGS_FILES[host.name]), settingsWithHook(setting, holdSeconds)),
  ];
}

/** Takes our handlers out of a file of settings, and the file too if it held nothing else. */
function removeHook(root: string, name: string): Change[] {
  const file = join(root, name);
  if (!flagsOf({ command: readText(file) })) return [];
  const rest = withGroups(textAt(file) ?? '', name, new Map());
  const isLink = realPath(file) !== join(realPath(dirname(file)), name.replace(/.*\//, ''));
  return [/^\s*\{\s*\}\s*$/.test(rest) && !isLink ? takeOut(file, root) : put(file, rest)];
}

/** A hook there would run beside the one in this machine's own file. */
const removeShared = ({ host, project }: Place): Change[] =>
  host.name === 'claude' ? removeHook(project.root, '.claude/settings.json') : [];

/** Never overwrites a declaration. The settings come last, so that a host that is running never meets half of it. */
export async function install(setting: Setting, holdSeconds: number): Promise<Change[]> {
  const { host, project, agent } = setting;
  // Settings that cannot take the hook are refused before anything is written.
  settingsWithHook(setting, holdSeconds);

  const declaration = join(project.agentsDir, agent, 'AGENT.md');
  const isNew = !existsSync(declaration);
  if (isNew) {
    const starter = coderFor(await surveyProject(project), host.name === 'claude' ? importedRules(project.root) : '');
    mkdirSync(dirname(declaration), { recursive: true });
    writeFileSync(declaration, starter, { flag: 'wx' });
  }
  // It may have come with a clone.
  rmSync(cacheFolder(project), { recursive: true, force: true });
  await (await openStore(project.db)).close();
  await setExcluded(project.root, filesWrittenFor(host.name), true);
  return [[isNew ? 'created' : 'kept', declaration], ...removeShared(setting), ...writeHook(setting, holdSeconds)];
}

/** The declaration and the runs stay. */
export async function uninstall(place: Place): Promise<Change[]> {
  const { root } = place.project;
  await setExcluded(root, filesWrittenFor(place.host.name), false);
  const rules = join(root, CODEX_RULES_FILE);
  const changes = place.host.name === 'codex' && existsSync(rules) ? [takeOut(rules, root)] : [];
  return [...changes, ...removeShared(place), ...removeHook(root, SETTINGS_FILES[place.host.name])];
}
