import { lstatSync, readdirSync, type Dirent } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { isWithin } from '../../disk/index.ts';
import type { Scope } from '../builtin.ts';
import { realPath } from './real-path.ts';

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
  /** Folders where a new or replaced entry could stand in for a protected one: the database's, and those of links. */
  readonly sensitiveFolders: ReadonlySet<string>;
  /** What the real path is, if it is closed to this access. */
  closed(path: string, access: Access): string | undefined;
  /** What the file is, if it is a hard link to a hidden one. */
  linkedTo(file: { dev: number; ino: number; nlink: number }): string | undefined;
}

const DATABASE = 'the runs database';
const BASELINE = /^permissions\.baseline\.(json|ya?ml)$/;

// Folded everywhere: on some file systems another letter case is the same file, and a repository travels between them.
const fold = (path: string): string => path.normalize().toUpperCase().toLowerCase();

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** What a file or folder of this name is, if that closes it to writing wherever it lies. */
function reservedName(name: string): string | undefined {
  const folded = fold(name);
  if (folded === '.git') return "git's own data";
  if (folded === 'agent.md') return "an agent's declaration";
  return BASELINE.test(folded) ? 'a permission baseline' : undefined;
}

/** What an entry of an agent's folder is, if it is hidden. */
function agentState(name: string, isOwn: boolean): string | undefined {
  if (name === 'inbox' || name === 'outbox') return `an agent's ${name}`;
  if (name.startsWith('.') && name !== '.gitignore') return "an agent's process state";
  return /^memory([.-]|$)/.test(name) && !isOwn ? "another agent's memory" : undefined;
}

/** A snapshot of what is protected from the scope's agent. Links are followed, so their targets are protected too. */
export function protectionOf({ root, agentsDir, db, declaration }: Scope): Protection {
  const places: Place[] = [];
  const sensitiveFolders = new Set<string>();
  const add = (path: string, what: string, hidden: boolean): void => void places.push({ path, what, hidden });
  const follow = (path: string): string => realPath(path, (link) => sensitiveFolders.add(dirname(link)));
  const target = (folder: string, entry: Dirent): string => {
    const path = join(folder, entry.name);
    try {
      return entry.isSymbolicLink() ? follow(path) : path;
    } catch {
      return path; // A link that loops leads to nothing worth protecting.
    }
  };

  add(follow(join(root, '.agentrt')), DATABASE, true);
  add(follow(join(root, 'shared/messages/events.jsonl')), 'the event log', true);
  add(follow(join(root, '.git')), "git's own data", false);
  if (db !== ':memory:' && !db.includes('://')) {
    const database = follow(db);
    sensitiveFolders.add(dirname(database));
    for (const suffix of ['', '-wal', '-shm', '-journal']) add(database + suffix, DATABASE, true);
  }

  const team = follow(agentsDir);
  const agentFolders = [team];
  const visit = (folder: string, entry: Dirent, hidden?: string): string => {
    const path = target(folder, entry);
    const what = hidden ?? reservedName(entry.name);
    if (what) add(path, what, hidden !== undefined);
    return path;
  };
  for (const agent of entriesOf(team)) {
    const home = visit(team, agent);
    const entries = entriesOf(home);
    if (!entries.some(({ name }) => fold(name) === 'agent.md')) continue;
    agentFolders.push(home);
    for (const entry of entries) visit(home, entry, agentState(fold(entry.name), agent.name === declaration.name));
  }

  const byPath = new Map(places.toSorted((a, b) => +a.hidden - +b.hidden).map((place) => [fold(place.path), place]));
  const [foldedTeam, ownHome] = [fold(team), fold(realPath(join(team, declaration.name)))];
  const homes = new Set(agentFolders.slice(1).map(fold));
  const realRoot = realPath(root);
  let inodes: Map<string, string> | undefined;

  return {
    places,
    agentFolders,
    sensitiveFolders,
    closed(path, access) {
      for (let at = fold(path), parent = dirname(at); at !== parent; at = parent, parent = dirname(at)) {
        const place = byPath.get(at);
        if (place && (place.hidden || access === 'write')) return place.what;
        // Also for what does not exist yet: a forged inbox or memory would be believed once its agent does.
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
            [path, ...entriesOf(path).map(({ name }) => join(path, name))].map((file) => {
              const stats = lstatSync(file, { throwIfNoEntry: false });
              return [`${stats?.dev}:${stats?.ino}`, what] as const;
            }),
          ),
      );
      return inodes.get(`${dev}:${ino}`);
    },
  };
}
