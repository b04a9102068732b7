// Finds a host's settings, and reads the servers in them.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { parse as parseToml, TomlError } from 'smol-toml';
import { AgentrtError, codeOf, isList, isObject, messageOf, parseJson, type JsonObject } from '../../../core/index.ts';
import { readConfigText, fieldFrom, keyed, namesOf, readSource, type Field } from '../../../permissions/index.ts';
import { hostNamed, type Host } from './proxy-entry.ts';
import { importServer, type Imported } from './server-entry.ts';

/** Each host's files, the user's first. A server in a later one takes the place of its namesake. */
function filesOf(host: Host): string[] {
  const { CLAUDE_CONFIG_DIR, CODEX_HOME, GEMINI_CLI_HOME, XDG_CONFIG_HOME } = process.env;
  const home = homedir();
  const opencode = (folder: string): string[] => ['opencode.json', 'opencode.jsonc'].map((name) => join(folder, name));
  return {
    claude: [join(CLAUDE_CONFIG_DIR || home, '.claude.json'), '.mcp.json'],
    codex: [join(CODEX_HOME || join(home, '.codex'), 'config.toml'), '.codex/config.toml'],
    gemini: [join(GEMINI_CLI_HOME || home, '.gemini/settings.json'), '.gemini/settings.json'],
    opencode: [...opencode(join(XDG_CONFIG_HOME || join(home, '.config'), 'opencode')), ...opencode('.')],
  }[host].map((file) => resolve(file));
}

/** The host that a file's name gives away. */
export function hostOf(file: string): Host | undefined {
  const name = basename(file).toLowerCase();
  if (name.endsWith('.toml')) return 'codex';
  if (/^opencode\.jsonc?$/.test(name)) return 'opencode';
  if (name === '.claude.json' || name === '.mcp.json') return 'claude';
  return basename(dirname(resolve(file))) === '.gemini' ? 'gemini' : undefined;
}

/** Editors allow comments in their JSON. YAML would take a server that was commented out for one with an odd name. */
function withoutComments(text: string): string {
  if (!/^\s*[{/]/.test(text)) return text;
  return text.replace(/"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[^]*?\*\//g, (found) =>
    found.startsWith('"') ? found : found.replace(/./g, ' '),
  );
}

/** Each host's spelling of variables, as ours. An `input` is asked of the user in VS Code, and set for us here. */
function withOurVariables(text: string, host: Host | undefined, workspace: string): string {
  if (host === 'gemini') return text.replace(/\$([A-Za-z_]\w*)/g, '${$1}');
  if (host === 'opencode') return text.replace(/\{env:(\w+)\}/g, '${$1}');
  return text
    .replace(/\$\{(?:env|input):(\w[\w.-]*)\}/g, (_, name: string) => `\${${name.replace(/\W/g, '_')}}`)
    .replaceAll('${userHome}', '${HOME}')
    .replaceAll('${workspaceFolder}', () => JSON.stringify(workspace).slice(1, -1));
}

/** Codex's servers. Its other settings can hold what JSON cannot, such as a date. */
function codexSettings(text: string): Field {
  try {
    return fieldFrom({ mcp_servers: parseToml(text, { integersAsBigInt: 'asNeeded' })['mcp_servers'] });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of its message quotes the file, which may hold tokens.
    throw new AgentrtError('invalid_argument', `line ${error.line}: ${error.message.split('\n')[0]}`);
  }
}

/** Claude Code's own file holds much history, and servers for all projects and for each one. */
function claudeSettings(text: string): { user: Field; project: Field } {
  const all = parseJson(text);
  if (!isObject(all)) throw new AgentrtError('invalid_argument', 'it is not a JSON object');
  const here = isObject(all['projects']) ? all['projects'][process.cwd()] : undefined;
  const { mcpServers, disabledMcpServers, disabledMcpjsonServers } = isObject(here) ? here : ({} as JsonObject);
  const excluded = [disabledMcpServers, disabledMcpjsonServers].filter(isList).flat();
  return { user: fieldFrom({ mcpServers: all['mcpServers'] }), project: fieldFrom({ mcpServers, mcp: { excluded } }) };
}

interface Layer {
  readonly file: string;
  readonly settings: Field;
  /** Where the host starts these servers. */
  readonly folder: string;
  /** Claude Code puts a project's servers in the user's file above those in the project's own. */
  readonly isLast?: boolean;
}

function layersIn(file: string, host: Host | undefined): Layer[] {
  const beside = dirname(resolve(file));
  const isUsers = host !== undefined && dirname(filesOf(host)[0] ?? '') === beside && basename(file) !== '.mcp.json';
  const isBelowProject = /^\.(vscode|cursor|codex|gemini)$/.test(basename(beside));
  const folder = isUsers ? process.cwd() : isBelowProject ? dirname(beside) : beside;
  const text = readConfigText(file);
  if (host === 'codex') return [{ file, folder, settings: codexSettings(text) }];
  if (basename(file) === '.claude.json') {
    const { user, project } = claudeSettings(text);
    return [
      { file, folder, settings: user },
      { file, folder, settings: project, isLast: true },
    ];
  }
  const settings = readSource(withOurVariables(withoutComments(text), host, folder), file, 'invalid_config');
  return [{ file, folder, settings }];
}

/** Names the file in an error about settings that were not read line by line. */
function naming<Result>(file: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw codeOf(error) === 'invalid_argument'
      ? new AgentrtError('invalid_config', `${file}: ${messageOf(error)}`)
      : error;
  }
}

/** The servers that a host uses in this folder, or those in one settings file. */
export function serversIn(from: string, log: (line: string) => void): Imported[] {
  const named = hostNamed(from);
  const host = named ?? hostOf(from);
  const files = named ? [...new Set(filesOf(named))].filter((file) => existsSync(file)) : [from];
  const layers = files.flatMap((file) => naming(file, () => layersIn(file, host)));

  const entries = new Map<string, Layer & { entry: Field }>();
  const excluded = new Set<string>();
  let allowed: string[] | undefined;
  for (const layer of layers.toSorted((a, b) => Number(a.isLast ?? 0) - Number(b.isLast ?? 0))) {
    naming(layer.file, () => {
      const { mcpServers, servers, mcp } = keyed(layer.settings, ['mcpServers', 'servers', 'mcp'], () => {});
      const listed = host === 'opencode' ? mcp : (mcpServers ?? servers);
      for (const [name, entry] of listed?.entries() ?? []) entries.set(name, { ...layer, entry });
      const filters = keyed(host === 'opencode' ? undefined : mcp, ['allowed', 'excluded'], () => {});
      for (const name of namesOf(filters.excluded)) excluded.add(name);
      allowed = filters.allowed ? namesOf(filters.allowed) : allowed;
    });
  }

  const found = [...entries].flatMap(([name, { file, folder, entry }]) => {
    const isOff = excluded.has(name) || (allowed?.length && !allowed.includes(name));
    const server = isOff ? 'it is disabled' : naming(file, () => importServer(name, entry, { host, folder, log }));
    if (typeof server === 'string') log(`${name} is left out: ${server}`);
    return typeof server === 'string' ? [] : [server];
  });
  if (found.length > 0) return found;
  const where = (named ? filesOf(named) : files).join(' or ');
  throw new AgentrtError('invalid_config', `there is no server to put behind the proxy in ${where}`);
}
