// Drafts a config from what servers list.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, relative, resolve } from 'node:path';
import { Document, YAMLMap, type Pair } from 'yaml';
import { AgentrtError, clip, messageOf, sanitize } from '../../core/index.ts';
import { keyed, readSource } from '../../permissions/index.ts';
import {
  CONFIG_VERSION,
  inspect,
  parseConfig,
  pinOf,
  proposedEffect,
  readTarget,
  readText,
  RESUME_TOOL,
  survey,
  TARGET_KEYS,
  type Endpoint,
  type Listing,
  type ProxyConfig,
  type Target,
} from '../../mcp/index.ts';
import { writeReviewed } from './reviewed.ts';

type Log = (line: string) => void;

const HEADER = ` Review each effect before you serve this: they are proposed from the servers' own hints.
 A read_only tool runs unasked. Any other waits for approval, unless a rule of its server covers the call:
   auto:
     - { tool: write_file, when: { path: "/home/me/notes/**" } }
 To keep a tool from the model, give it "access: hidden" or "access: denied".
 The salt keeps "sensitive" arguments from being guessed from the log. To share this file, make it "\${A_VARIABLE}".`;

const nameFrom = (text: string): string => text.replace(/[^\w.-]+/g, '-').slice(0, 64) || 'server';

/** A server given on the command line. Unless it is named, it is called after the word that looks most like a server. */
export function endpointFor(target: Target, name?: string): Endpoint {
  const words = 'url' in target ? [URL.parse(target.url)?.hostname ?? ''] : [target.command, ...target.args];
  const telling = words.map((word) => /(?:mcp-server-|server-|mcp-)([a-z][\w-]*)/i.exec(word)?.[1]).find(Boolean);
  const guess = telling ?? basename(words[0] ?? '');
  return { name: name ?? nameFrom(guess), target, folder: process.cwd(), protocol: 'auto' };
}

/** Editors allow comments in their JSON. YAML would take a server that was commented out for one with an odd name. */
function withoutComments(text: string): string {
  if (!/^\s*[{/]/.test(text)) return text;
  return text.replace(/"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[^]*?\*\//g, (found) =>
    found.startsWith('"') ? found : found.replace(/./g, ' '),
  );
}

/** VS Code's and Cursor's spellings of variables, as ours. An `input` is asked of the user there, and set for us here. */
function withOurVariables(text: string, workspace: string): string {
  return text
    .replace(/\$\{(?:env|input):(\w[\w.-]*)\}/g, (_, name: string) => `\${${name.replace(/\W/g, '_')}}`)
    .replaceAll('${userHome}', '${HOME}')
    .replaceAll('${workspaceFolder}', () => JSON.stringify(workspace).slice(1, -1));
}

/** The servers of a host's settings file, such as .mcp.json. */
export function endpointsIn(file: string, log: Log): Endpoint[] {
  const beside = dirname(resolve(file));
  // Editors keep these settings one folder below the project, which is where they start the servers.
  const folder = /^\.(vscode|cursor)$/.test(basename(beside)) ? dirname(beside) : beside;
  const root = readSource(withOurVariables(withoutComments(readText(file)), folder), file, 'invalid_config');
  const { mcpServers, servers } = keyed(root, ['mcpServers', 'servers'], () => {});
  const endpoints = ((mcpServers ?? servers)?.entries() ?? []).flatMap(([name, field]): Endpoint[] => {
    const fields = keyed(field, [...TARGET_KEYS, 'serverUrl', 'httpUrl', 'type', 'disabled'], (key) =>
      log(`${name}: ${key} is not carried over`),
    );
    const target = readTarget(field, { ...fields, url: fields.url ?? fields.serverUrl ?? fields.httpUrl });
    const obstacle =
      (fields.disabled?.scalar === true && 'it is disabled') ||
      (fields.type?.scalar === 'sse' && 'the proxy does not speak the deprecated SSE transport') ||
      ('args' in target &&
        [target.command, ...target.args].some((word) => /\bagentrt-proxy(\.js)?$/.test(word)) &&
        'it is a proxy already');
    if (obstacle) log(`${name} is left out: ${obstacle}`);
    return obstacle ? [] : [{ name: nameFrom(name), target, folder, protocol: 'auto' }];
  });
  return endpoints.length > 0 ? endpoints : root.fail('there is no server to put behind the proxy under "mcpServers"');
}

/** Those that can be offered, each name once. */
export function usable(server: string, listings: readonly Listing[], log: Log): Listing[] {
  const counts = new Map<string, number>();
  for (const { name } of listings) counts.set(name, (counts.get(name) ?? 0) + 1);
  return listings.filter((listing) => {
    const found = counts.get(listing.name) === 1 ? inspect(listing) : { problem: 'it is listed twice' };
    if ('problem' in found) log(`${server}: ${clip(listing.name, 200)} is left out: ${found.problem}`);
    return 'input' in found;
  });
}

/** A tool's lines in the config, under the start of its description. */
export function entryFor(document: Document, listing: Listing): Pair {
  const key = document.createNode(listing.name);
  const { description } = listing;
  if (typeof description === 'string' && description.trim()) {
    key.commentBefore = ` ${sanitize(clip(description.trim().replace(/\s+/g, ' '), 100))}`;
  }
  return document.createPair(key, { effect: proposedEffect(listing), pin: pinOf(listing) });
}

/** Without what is empty, and with `cwd` from the config's folder. */
function written({ target, folder }: Endpoint, configFolder: string): object {
  const moved = 'cwd' in target &&
    !isAbsolute(target.cwd) &&
    !target.cwd.startsWith('${') && { cwd: relative(configFolder, resolve(folder, target.cwd)) };
  const entries = Object.entries({ ...target, ...moved });
  return Object.fromEntries(entries.filter(([, value]) => Object.keys(value).length > 0));
}

/** Starts each server and writes a new config for them. One that does not start gets no tools, until `pin` adds them. */
export async function initConfig(file: string, endpoints: readonly Endpoint[], log: Log): Promise<ProxyConfig> {
  if (existsSync(file)) {
    throw new AgentrtError(
      'config_exists',
      `${file} exists already; update it with agentrt-proxy pin, or name another file`,
    );
  }
  const surveys = await Promise.allSettled(endpoints.map((endpoint) => survey(endpoint, log)));
  const failures = surveys.flatMap((result): unknown[] => (result.status === 'rejected' ? [result.reason] : []));
  const fatal = failures.length === endpoints.length ? failures.pop() : undefined;
  for (const failure of failures) log(`${messageOf(failure)}; once it is, add its tools with agentrt-proxy pin`);
  if (fatal instanceof Error) throw fatal;

  const document = new Document({ version: CONFIG_VERSION, salt: randomBytes(16).toString('hex'), servers: {} });
  document.commentBefore = HEADER;
  const taken = new Set([RESUME_TOOL]);
  const reviewed = endpoints.flatMap((endpoint, index) => {
    const { name } = endpoint;
    if (document.hasIn(['servers', name]))
      throw new AgentrtError('invalid_config', `two servers would be named ${name}; rename one`);
    const found = surveys[index]?.status === 'fulfilled' ? surveys[index].value : undefined;
    const listings = usable(name, found?.listings ?? [], log);
    const prefix = listings.some((listing) => taken.has(listing.name)) ? `${name}_` : '';
    const tools = new YAMLMap();
    for (const listing of listings) {
      taken.add(prefix + listing.name);
      tools.items.push(entryFor(document, listing));
    }
    // Finding out a command's revision takes an extra start of it, which this spares.
    const protocol = found?.isLegacy && 'command' in endpoint.target ? '2025-11-25' : undefined;
    const server = { ...written(endpoint, dirname(resolve(file))), protocol, prefix: prefix || undefined, tools };
    document.setIn(['servers', name], document.createNode(server));
    return listings;
  });
  const text = document.toString({ lineWidth: 0 });
  const config = parseConfig(text, file);
  mkdirSync(dirname(file), { recursive: true });
  // It may hold tokens that were in the host's settings.
  writeFileSync(file, text, { flag: 'wx', mode: 0o600 });
  writeReviewed(file, reviewed);
  return config;
}
