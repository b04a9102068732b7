// Reads the proxy's config. docs/proxy.md states the format.
import { dirname, resolve } from 'node:path';
import { AgentrtError, didYouMean, EFFECTS, type Effect, type Limits } from '../core/index.ts';
import {
  choiceOf,
  keyed,
  namesOf,
  numberOf,
  pathOf,
  readConfigText,
  readRulesAbout,
  readSource,
  textOf,
  TTL_KEYS,
  ttlsOf,
  type Field,
} from '../permissions/index.ts';
import { RULE_KEYS, type RuleSet } from '../permissions/rules/index.ts';
import { filled, readTarget, TARGET_KEYS, type Target } from './target.ts';

export const CONFIG_VERSION = 1;
export const RESUME_TOOL = 'agentrt_resume';
export const TOOL_NAME = /^[\w.:/-]{1,128}$/;
export const PROTOCOLS = ['auto', '2025-11-25', '2026-07-28'] as const;

const ACCESS = ['open', 'denied', 'hidden'] as const;
const TIMES = ['timeoutSeconds', 'replaySeconds'] as const;
const DEFAULT_TIMES: Times = { timeoutMs: 300_000, replayMs: 60_000 };
const DEFAULT_MAX_PENDING = 50;

interface Times {
  readonly timeoutMs: number;
  /** For how long after a change has finished an identical call counts as a blind retry. */
  readonly replayMs: number;
}

export interface ToolConfig extends Times {
  /** The server's own name for it. */
  readonly name: string;
  /** Empty only for a tool that is not open. */
  readonly pin: string;
  readonly effect: Effect;
  readonly access: (typeof ACCESS)[number];
  readonly sensitive: readonly string[];
  readonly line: number;
}

export interface Endpoint {
  readonly name: string;
  readonly target: Target;
  /** What a relative `cwd` starts from. */
  readonly folder: string;
  readonly protocol: (typeof PROTOCOLS)[number];
}

export interface ServerConfig extends Endpoint, RuleSet {
  /** Goes before each tool's name in what the host sees. */
  readonly prefix: string;
  readonly tools: ReadonlyMap<string, ToolConfig>;
  /** The URIs that a host may read, and the prompts that it may get. An entry that ends in `*` is a prefix. */
  readonly resources: readonly string[];
  readonly prompts: readonly string[];
  readonly line: number;
}

export interface ProxyConfig {
  readonly servers: readonly ServerConfig[];
  /**
   * Salts the keys of calls, so that a sensitive argument cannot be guessed from one. Variables are not filled in yet.
   */
  readonly salt: string;
  /** The absolute path of the approvers file, if there is one. */
  readonly approvers?: string;
  /** The most calls to one server that can wait for approval at once. */
  readonly maxPending: number;
  readonly limits: Pick<Limits, 'approvalTtlMs' | 'grantTtlMs'>;
}

function timesOf(
  { timeoutSeconds, replaySeconds }: Partial<Record<(typeof TIMES)[number], Field>>,
  outer: Times,
): Times {
  const ms = (field: Field, least: number): number =>
    Math.min(Math.round(numberOf(field, { whole: false, least }) * 1000), Number.MAX_SAFE_INTEGER);
  return {
    timeoutMs: timeoutSeconds ? ms(timeoutSeconds, 0.001) : outer.timeoutMs,
    replayMs: replaySeconds ? ms(replaySeconds, 0) : outer.replayMs,
  };
}

function readTool(name: string, field: Field, times: Times): ToolConfig {
  const fields = keyed(field, ['effect', 'pin', 'access', 'sensitive', ...TIMES]);
  if (!TOOL_NAME.test(name)) field.fail("a tool's name is 1 to 128 letters, digits or any of _ . : / -");
  const access = choiceOf(fields.access, ACCESS, 'open');
  const pin = fields.pin ? textOf(fields.pin).toLowerCase() : '';
  if (access === 'open' && !/^sha256:[0-9a-f]{64}$/.test(pin)) {
    (fields.pin ?? field).fail('needs a whole pin; remove the tool, and agentrt-proxy pin adds it again');
  }
  const sensitive = namesOf(fields.sensitive);
  const effect = choiceOf(fields.effect, EFFECTS, 'remote_mutation');
  return { name, pin, effect, access, sensitive, line: field.line, ...timesOf(fields, times) };
}

function entriesOf(field: Field | undefined): string[] {
  if (typeof field?.scalar === 'boolean') return field.scalar ? ['*'] : [];
  return (field?.items() ?? []).map((item) => {
    const entry = textOf(item).replace(/\*+$/, '*');
    if (/,\s/.test(entry)) item.fail('could be one entry or several; write a list, as in [a, b]');
    return /^([^*]+\*?|\*)$/.test(entry) ? entry : item.fail('is a whole name, or its beginning and then *');
  });
}

function readServer(name: string, field: Field, folder: string): ServerConfig {
  if (!/^[\w.-]{1,64}$/.test(name)) field.fail("a server's name is 1 to 64 letters, digits or any of _ . -");
  const fields = keyed(field, [
    ...TARGET_KEYS,
    ...TIMES,
    'protocol',
    'prefix',
    'tools',
    'resources',
    'prompts',
    ...RULE_KEYS,
  ]);
  const times = timesOf(fields, DEFAULT_TIMES);
  const tools = new Map((fields.tools?.entries() ?? []).map(([tool, item]) => [tool, readTool(tool, item, times)]));
  const prefix = fields.prefix ? textOf(fields.prefix) : '';
  if (!/^[\w.-]{0,65}$/.test(prefix)) fields.prefix?.fail('is at most 65 letters, digits or any of _ . -');
  const rules = readRulesAbout([...tools.keys()], fields, "this server's tools");
  const protocol = choiceOf(fields.protocol, PROTOCOLS, 'auto');
  const passed = { resources: entriesOf(fields.resources), prompts: entriesOf(fields.prompts) };
  return {
    name,
    target: readTarget(field, fields),
    folder,
    protocol,
    prefix,
    tools,
    ...passed,
    ...rules,
    line: field.line,
  };
}

/** Throws `invalid_config`, naming the line. */
export function parseConfig(text: string, file: string): ProxyConfig {
  const root = readSource(text, file, 'invalid_config');
  if (root.entries().some(([key]) => key === 'mcpServers')) {
    root.fail("this is a host's settings file; make a config from it with agentrt-proxy init --from");
  }
  const known = ['version', 'salt', 'approvers', 'servers', 'limits'] as const;
  const fields = keyed(root, known, (key, field) => {
    const isRules = RULE_KEYS.some((name) => name === key.toLowerCase());
    field.fail(isRules ? 'belongs under its server; indent it there' : `unknown key; ${didYouMean(key, known)}`);
  });
  if (!fields.version) return root.fail(`"version: ${CONFIG_VERSION}" is missing; agentrt-proxy init writes a config`);
  if (numberOf(fields.version) !== CONFIG_VERSION) fields.version.fail(`is not ${CONFIG_VERSION}; upgrade agentrt`);

  const salt = fields.salt ? textOf(fields.salt) : '';
  const owners = new Map([[RESUME_TOOL, 'the proxy']]);
  const servers = (fields.servers?.entries() ?? []).map(([name, field]) => {
    const server = readServer(name, field, dirname(resolve(file)));
    for (const tool of server.tools.values()) {
      if (tool.sensitive.length > 0 && !salt) {
        field.fail(`${tool.name} has sensitive arguments, so add a top-level "salt:" from openssl rand -hex 16`);
      }
      if (tool.access === 'hidden') continue;
      const offered = server.prefix + tool.name;
      const other = owners.get(offered);
      if (other) field.fail(`${other} has a tool named ${offered} too; give this server a prefix, or hide the tool`);
      owners.set(offered, name);
    }
    return server;
  });
  if (servers.length === 0) (fields.servers ?? root).fail('name at least one server under "servers"');

  const { maxPending, ...ttls } = keyed(fields.limits, ['maxPending', ...TTL_KEYS]);
  const limits = ttlsOf(ttls);
  const approvers = fields.approvers && { approvers: pathOf(fields.approvers, file) };
  return { servers, salt, ...approvers, maxPending: maxPending ? numberOf(maxPending) : DEFAULT_MAX_PENDING, limits };
}

/** The config's salt, with its variables filled in. */
export function saltOf({ salt }: ProxyConfig): string {
  const value = filled(salt, 'the salt');
  if (salt && !value) throw new AgentrtError('missing_variable', `the salt ${salt} is empty; give it a value`);
  return value;
}

export function loadConfig(file: string): ProxyConfig {
  return parseConfig(readConfigText(file), file);
}

/** Where each tool's definition is kept as it was pinned. */
export const reviewedFileFor = (config: string): string => `${config.replace(/\.ya?ml$/i, '')}.pins.json`;
