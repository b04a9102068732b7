import { lstatSync, type Dirent } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { isWithin } from '../../disk/index.ts';
import { keyPath } from '../../operator/index.ts';
import { Denial } from '../../permissions/index.ts';
import { APPROVERS_NAMES, loginsFolder } from '../../project/index.ts';
import type { Scope } from '../builtin.ts';
import { guardedCode } from '../own/guarded.ts';
import { GIT_DATA, isDotGit } from './git.ts';
import { HOST_NAMES, HOST_SETTINGS, isHostSetting } from './host-settings.ts';
import { listFolder } from './listing.ts';
import { entryAt, foldCase, nearestAbove, realPath } from './real-path.ts';

export type Access = 'read' | 'write';

/** A file or folder that no permission opens. */
export interface Place {
  /** Real and absolute. */
  readonly path: string;
  readonly what: string;
  /** If not, it is only closed to writing. */
  readonly hidden: boolean;
}

export interface Protection {
  /** The places that are known by their location. Others are known by their name. */
  readonly places: readonly Place[];
  /** The agents folder, and each agent's own. Real and absolute. */
  readonly agentFolders: readonly string[];
  /**
   * Folders where a new or replaced entry would be taken for a protected one: the database's folder, those that hold a
   * link to something protected, and those where such a link's missing target would appear.
   */
  readonly sensitiveFolders: ReadonlySet<string>;
  /** What the real path is, if it is closed to this access. */
  closed(path: string, access: Access): string | undefined;
  /** What the file is, if it is a hard link to a hidden one. */
  linkedTo(file: { dev: number; ino: number; nlink: number }): string | undefined;
}

const DATABASE = 'the runs database';
const BASELINE = /^permissions\.baseline\.(json|ya?ml)$/;

/** What a file or folder of this name is, if that closes it to writing wherever it lies. */
function reservedName(name: string): string | undefined {
  const folded = foldCase(name);
  if (isDotGit(name)) return GIT_DATA;
  if (isHostSetting(name)) return HOST_SETTINGS;
  if (folded === 'agent.md') return "an agent's declaration";
  return BASELINE.test(folded) ? 'a permission baseline' : undefined;
}

/** What an entry of an agent's folder is, if it is hidden. */
function agentState(name: string, isOwn: boolean): string | undefined {
  if (name === 'inbox' || name === 'outbox') return `an agent's ${name}`;
  if (name.startsWith('.') && name !== '.gitignore') return "an agent's process state";
  return /^memory([.-]|$)/.test(name) && !isOwn ? "another agent's memory" : undefined;
}

/** Nothing for a user with no home folder that they can enter, as in some services. No login can be kept there. */
export function realLoginsFolder(follow: (path: string) => string = realPath): string | undefined {
  try {
    return follow(loginsFolder());
  } catch {
    return undefined;
  }
}

/** A snapshot of what is protected from the scope's agent. Links are followed, so their targets are protected too. */
export function protectionOf({ root, agentsDir, db, declaration, guarded = [] }: Scope): Protection {
  const places: Place[] = [];
  const sensitiveFolders = new Set<string>();
  const add = (path: string, what: string, hidden: boolean): void => void places.push({ path, what, hidden });
  const follow = (path: string): string => {
    const real = realPath(path, (link) => sensitiveFolders.add(dirname(link)));
    if (entryAt(path)?.isSymbolicLink() && !entryAt(real)) sensitiveFolders.add(nearestAbove(real));
    return real;
  };
  const target = (folder: string, entry: Dirent): string => {
    const path = join(folder, entry.name);
    try {
      return entry.isSymbolicLink() ? follow(path) : path;
    } catch (error) {
      // A link that loops leads nowhere. After any other error its target is unknown, and so cannot be protected.
      if (error instanceof Denial) return path;
      throw error;
    }
  };

  add(follow(join(root, '.agentrt')), DATABASE, true);
  add(follow(join(root, 'shared/messages/events.jsonl')), 'the event log', true);
  add(follow(join(root, '.git')), GIT_DATA, false);
  if (db !== ':memory:' && !db.includes('://')) {
    const database = follow(db);
    sensitiveFolders.add(dirname(database));
    for (const suffix of ['', '-wal', '-shm', '-journal']) add(database + suffix, DATABASE, true);
  }

  const team = follow(agentsDir);
  for (const name of APPROVERS_NAMES) add(follow(join(team, name)), 'the approvers file', false);
  for (const key of [process.env['AGENTRT_KEY'], process.env['AGENTRT_SLACK_KEY']]) {
    if (key && entryAt(keyPath(key))) add(follow(keyPath(key)), "an approver's key", true);
  }
  const logins = realLoginsFolder(follow);
  if (logins) add(logins, 'the logins to MCP servers', true);
  const agentFolders = [team];
  const declarationFiles: string[] = [];
  const visit = (folder: string, entry: Dirent, hidden?: string): string => {
    const path = target(folder, entry);
    const what = hidden ?? reservedName(entry.name);
    if (what) add(path, what, hidden !== undefined);
    return path;
  };
  for (const path of HOST_NAMES.map((name) => join(root, name)).filter(entryAt)) {
    const real = follow(path);
    add(real, HOST_SETTINGS, false);
    const links = listFolder(real).entries.filter((entry) => entry.isSymbolicLink() && !entry.name.endsWith('.md'));
    for (const link of links) add(target(real, link), HOST_SETTINGS, false);
  }
  const agents = listFolder(team);
  if (agents.problem) {
    throw new Denial(`the agents folder cannot be listed (${agents.problem}), so its files cannot be protected`);
  }
  for (const agent of agents.entries) {
    const home = visit(team, agent);
    const { entries, problem } = listFolder(home);
    if (problem) add(home, "an agent's folder that cannot be listed", true);
    if (!entries.some(({ name }) => foldCase(name) === 'agent.md')) {
      // An AGENT.md that appeared here would declare an agent.
      sensitiveFolders.add(home);
      continue;
    }
    agentFolders.push(home);
    declarationFiles.push(join(home, 'AGENT.md'));
    for (const entry of entries) visit(home, entry, agentState(foldCase(entry.name), agent.name === declaration.name));
  }

  const realRoot = realPath(root);
  for (const [path, what] of [...guardedCode(realRoot, declarationFiles), ...guarded]) {
    const real = follow(path);
    if (!entryAt(real)) sensitiveFolders.add(nearestAbove(real));
    add(real, what, false);
  }

  const byPath = new Map(
    places.toSorted((a, b) => +a.hidden - +b.hidden).map((place) => [foldCase(place.path), place]),
  );
  const [foldedTeam, ownHome] = [foldCase(team), foldCase(realPath(join(team, declaration.name)))];
  const homes = new Set(agentFolders.slice(1).map(foldCase));
  let inodes: Map<string, string> | undefined;

  return {
    places,
    agentFolders,
    sensitiveFolders,
    closed(path, access) {
      for (let at = foldCase(path), parent = dirname(at); at !== parent; at = parent, parent = dirname(at)) {
        const place = byPath.get(at);
        if (place && (place.hidden || access === 'write')) return place.what;
        // This also covers agents that do not exist yet, which would later trust a forged inbox or memory.
        const inHome = homes.has(parent) || (dirname(parent) === foldedTeam && access === 'write');
        const state = inHome && agentState(basename(at), parent === ownHome);
        if (state) return state;
      }
      if (access === 'read' || !isWithin(realRoot, path)) return undefined;
      return relative(realRoot, path).split(sep).map(reservedName).find(Boolean);
    },
    linkedTo({ dev, ino, nlink }) {
      if (nlink < 2) return undefined;
      inodes ??= new Map(
        places
          .filter(({ hidden }) => hidden)
          .flatMap(({ path, what }) =>
            [path, ...listFolder(path).entries.map(({ name }) => join(path, name))].map((file) => {
              const stats = lstatSync(file, { throwIfNoEntry: false });
              return [`${stats?.dev}:${stats?.ino}`, what] as const;
            }),
          ),
      );
      return inodes.get(`${dev}:${ino}`);
    },
  };
}
