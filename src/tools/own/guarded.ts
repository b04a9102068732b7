// Modules and MCP servers run outside the sandbox. So whatever decides what they do is closed to every agent.
import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ifPresent, isWithin } from '../../disk/index.ts';
import { loadConfig, reviewedFileFor, type ServerConfig } from '../../mcp/index.ts';
import { Denial, parseDeclaration, type Declaration } from '../../permissions/index.ts';
import { entryAt } from '../files/real-path.ts';
import { importGraph } from './imports.ts';

/** An absolute path, which need not exist, and what it is. */
export type Guarded = readonly [path: string, what: string];

const NAMES_OWN_TOOLS = /^\s*["']?(modules|mcp)["']?\s*:/im;

/** The latest text of each AGENT.md, parsed. Every call of a tool looks at the whole team. */
const parsed = new Map<string, { text: string; declaration: Declaration | undefined }>();

function declarationAt(file: string): Declaration | undefined {
  const text = ifPresent(() => readFileSync(file, 'utf8')) ?? '';
  if (!/(?<!node_)modules|mcp/i.test(text)) return undefined;
  const known = parsed.get(file);
  if (known?.text === text) return known.declaration;
  let declaration: Declaration | undefined;
  try {
    declaration = parseDeclaration('', text, file);
  } catch {
    if (NAMES_OWN_TOOLS.test(text)) throw new Denial(`${file} is broken, so its modules cannot be protected; mend it`);
  }
  parsed.set(file, { text, declaration });
  return declaration;
}

/** Where a new or changed entry would make Node load other code for a package that is imported from `start`. */
function* packageLookups(root: string, name: string, start: string): Generator<string> {
  let isInPackage = false;
  for (let folder = start; isWithin(root, folder); folder = dirname(folder)) {
    // The nearest package.json can claim any name for itself.
    if (!isInPackage) yield join(folder, 'package.json');
    isInPackage ||= entryAt(join(folder, 'package.json')) !== undefined;
    yield join(folder, 'node_modules');
    // In a monorepo this is a link to a folder of the project.
    if (entryAt(join(folder, 'node_modules', name))) yield join(folder, 'node_modules', name);
    if (folder === root) return;
  }
}

function codeFrom(root: string, entries: readonly string[], what: string): Guarded[] {
  const { files, packages } = importGraph(entries);
  const lookups = packages.flatMap(({ name, folder }) => [...packageLookups(root, name, folder)]);
  return [
    ...[...files.keys()].map((file) => [file, what] as const),
    ...lookups.map((path) => [path, `what decides the packages of ${what}`] as const),
  ];
}

/** The files of the project that a server's command line names, such as its script. */
function filesOf(root: string, { target, folder }: ServerConfig): string[] {
  if ('url' in target) return [];
  const isFile = (path: string): boolean => {
    try {
      return statSync(path).isFile();
    } catch {
      return false;
    }
  };
  return [target.command, ...target.args]
    .map((word) => resolve(folder, target.cwd, word))
    .filter((path) => isWithin(root, path) && isFile(path));
}

function serversOf(root: string, config: string): Guarded[] {
  const what = 'the config of MCP servers';
  let servers: readonly ServerConfig[] = [];
  let approvers: string | undefined;
  try {
    if (entryAt(config)) ({ servers, approvers } = loadConfig(config));
  } catch {
    throw new Denial(`${config} is broken, so its servers cannot be protected; mend it`);
  }
  const programs = servers.flatMap((server) => filesOf(root, server));
  const reviewed = reviewedFileFor(config);
  return [
    [config, what],
    ...(approvers === undefined ? [] : [[approvers, 'the approvers file'] as const]),
    ...(entryAt(reviewed) ? [[reviewed, what] as const] : []),
    ...codeFrom(root, programs, "an MCP server's code"),
  ];
}

/** What no agent may write, given the team's AGENT.md files. `root` is real. */
export function guardedCode(root: string, declarationFiles: readonly string[]): Guarded[] {
  const team = declarationFiles.flatMap((file) => declarationAt(file) ?? []);
  const inRoot = (paths: readonly string[]): string[] => [...new Set(paths)].map((path) => join(root, path));
  return [
    ...codeFrom(root, inRoot(team.flatMap(({ modules }) => modules)), "the code of an agent's module"),
    ...inRoot(team.flatMap(({ mcp }) => mcp ?? [])).flatMap((config) => serversOf(root, config)),
  ];
}
