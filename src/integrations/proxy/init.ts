// Drafts a config from what servers list.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, relative, resolve } from 'node:path';
import { Document, YAMLMap, type Pair } from 'yaml';
import { AgentrtError, canonical, clip, messageOf, oneLine, sanitize } from '../../core/index.ts';
import {
  CONFIG_VERSION,
  expanded,
  inspect,
  offersLogin,
  parseConfig,
  pinOf,
  proposedEffect,
  RESUME_TOOL,
  statusOf,
  survey,
  type Endpoint,
  type Listing,
  type ProxyConfig,
  type Target,
} from '../../mcp/index.ts';
import { GEMINI_HIDES, type Host } from './hosts/proxy-entry.ts';
import { nameFrom, type Imported } from './hosts/server-entry.ts';
import { writeReviewed } from './reviewed.ts';

type Log = (line: string) => void;

const HEADER = ` Review each effect before you serve this: they are proposed from the servers' own hints.
 A read_only tool runs unasked. Any other waits for approval, unless a rule of its server covers the call:
   auto:
     - { tool: write_file, when: { path: "/home/me/notes/**" } }
 To keep a tool from the model, give it "access: hidden" or "access: denied".
 The salt keeps "sensitive" arguments from being guessed from the log. To share this file, make it "\${A_VARIABLE}".`;

/** A server given on the command line. Unless it is named, it is called after the word that looks most like a server. */
export function endpointFor(target: Target, name?: string): Endpoint {
  const words = 'url' in target ? [URL.parse(target.url)?.hostname ?? ''] : [target.command, ...target.args];
  const telling = words.map((word) => /(?:mcp-server-|server-|mcp-)([a-z][\w-]*)/i.exec(word)?.[1]).find(Boolean);
  const guess = telling ?? basename(words[0] ?? '');
  return { name: name ?? nameFrom(guess), target, folder: process.cwd(), protocol: 'auto' };
}

/** Those that can be offered, each name once. */
export function usable(server: string, listings: readonly Listing[], log: Log): Listing[] {
  const counts = new Map<string, number>();
  for (const { name } of listings) counts.set(name, (counts.get(name) ?? 0) + 1);
  return listings.filter((listing) => {
    const found = counts.get(listing.name) === 1 ? inspect(listing) : { problem: 'it is listed twice' };
    if ('problem' in found) log(`${server}: ${clip(listing.name, 200)} is left out: ${found.problem}`);
    else if (canonical(found.listing) !== canonical(listing)) {
      log(`${server}: ${listing.name} has an old or unsound definition; what cannot be checked is left to the server`);
    }
    return 'input' in found;
  });
}

/** A tool's lines in the config, under the start of its description. */
export function entryFor(document: Document, listing: Listing, isHidden = false): Pair {
  const key = document.createNode(listing.name);
  const { description } = listing;
  if (typeof description === 'string' && description.trim()) {
    key.commentBefore = ` ${sanitize(oneLine(description, 100))}`;
  }
  return document.createPair(key, {
    effect: proposedEffect(listing),
    pin: pinOf(listing),
    ...(isHidden && { access: 'hidden' }),
  });
}

/** Without what is empty, and with `cwd` from the config's folder. */
function written({ target, folder }: Endpoint, configFolder: string): object {
  const moved = 'cwd' in target &&
    !isAbsolute(target.cwd) &&
    !target.cwd.startsWith('${') && { cwd: relative(configFolder, resolve(folder, target.cwd)) };
  const withoutEmpty = (map: object): object =>
    Object.fromEntries(Object.entries(map).filter(([, value]) => Object.keys(value as object).length > 0));
  const oauth = 'url' in target && target.oauth && withoutEmpty(target.oauth);
  return {
    ...withoutEmpty({ ...target, ...moved }),
    ...(oauth && { oauth: Object.keys(oauth).length > 0 ? oauth : true }),
  };
}

interface Found {
  readonly endpoint: Imported;
  readonly listings?: Listing[];
  readonly isLegacy?: boolean;
  readonly failure?: Error;
}

/** What a server lists, or why it does not. One that wants a login is given `oauth`, and is not asked before that. */
async function look(endpoint: Imported, log: Log): Promise<Found> {
  const { target } = endpoint;
  if ('oauth' in target) return { endpoint };
  try {
    return { endpoint, ...(await survey(endpoint, log)) };
  } catch (error) {
    const failure = error as Error;
    const wantsLogin =
      'url' in target &&
      statusOf(failure.cause) === 401 &&
      !Object.keys(target.headers).some((name) => name.toLowerCase() === 'authorization') &&
      (await offersLogin(expanded(target).url));
    return wantsLogin
      ? { endpoint: { ...endpoint, target: { ...target, oauth: { scopes: [] } } } }
      : { endpoint, failure };
  }
}

/** Starts each server and writes a new config for them. One that does not start gets no tools, until `pin` adds them. */
export async function initConfig(
  file: string,
  endpoints: readonly Imported[],
  log: Log,
  host?: Host,
): Promise<ProxyConfig> {
  if (existsSync(file)) {
    throw new AgentrtError(
      'config_exists',
      `${file} exists already; update it with agentrt-proxy pin, or name another file`,
    );
  }
  const surveys = await Promise.all(endpoints.map((endpoint) => look(endpoint, log)));
  const failures = surveys.flatMap(({ failure }) => failure ?? []);
  const fatal = failures.length === endpoints.length ? failures.pop() : undefined;
  for (const failure of failures) log(`${messageOf(failure)}; once it is, add its tools with agentrt-proxy pin`);
  if (fatal) throw fatal;

  const document = new Document({ version: CONFIG_VERSION, salt: randomBytes(16).toString('hex'), servers: {} });
  document.commentBefore = HEADER;
  const taken = new Set([RESUME_TOOL, ...(host === 'gemini' ? GEMINI_HIDES : [])]);
  const reviewed = surveys.flatMap(({ endpoint, ...found }) => {
    const { name, timeoutSeconds, hides } = endpoint;
    if (document.hasIn(['servers', name]))
      throw new AgentrtError('invalid_config', `two servers would be named ${name}; rename one`);
    if ('oauth' in endpoint.target)
      log(`${name} needs a login: run agentrt-proxy login, and then pin, with --config ${file}`);
    if (hides && !found.listings)
      log(`${name}: the host hides some of its tools; after pin, give those "access: hidden"`);
    const listings = usable(name, found.listings ?? [], log);
    const prefix = listings.some((listing) => taken.has(listing.name)) ? `${name}_` : '';
    const tools = new YAMLMap();
    for (const listing of listings) {
      taken.add(prefix + listing.name);
      tools.items.push(entryFor(document, listing, hides?.(listing.name)));
    }
    // Finding out a command's revision takes an extra start of it, which this spares.
    const protocol = found.isLegacy && 'command' in endpoint.target ? '2025-11-25' : undefined;
    const server = {
      ...written(endpoint, dirname(resolve(file))),
      protocol,
      prefix: prefix || undefined,
      timeout_seconds: timeoutSeconds,
      tools,
    };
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
