// Reads the gate's config. docs/service.md states the format.
import { didYouMean, EFFECTS, RISKS, type Json, type Limits } from '../core/index.ts';
import {
  checked,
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
import { declareTool, findMisfitRules, type Tool } from '../runtime/index.ts';

export const CONFIG_VERSION = 1;
export const CLIENT_NAME = /^\w[\w.-]{0,63}$/;
export const CLIENT_NAME_RULE = "a client's name is 1 to 64 letters, digits or any of _ . - and begins with no . or -";
const MAX_SCHEMA_DEPTH = 90;

/** Each is for one client. `maxPending` counts in the database, and the others in one replica. */
const DEFAULT_QUOTAS = {
  maxRequestBytes: 8 * 1024 * 1024,
  maxRequestsPerSecond: 5000,
  maxWaiting: 1000,
  maxPending: 1000,
};
export type Quotas = Readonly<typeof DEFAULT_QUOTAS>;
const QUOTA_KEYS = Object.keys(DEFAULT_QUOTAS) as (keyof Quotas)[];

export interface ClientConfig {
  readonly name: string;
  /** More than one while a token is being replaced. */
  readonly tokenHashes: readonly string[];
  readonly tools: readonly Tool[];
  readonly line: number;
}

export interface GateConfig {
  readonly tools: ReadonlyMap<string, { readonly tool: Tool; readonly line: number }>;
  readonly clients: readonly ClientConfig[];
  readonly rules: RuleSet;
  /** The absolute path of the approvers file, if there is one. */
  readonly approvers: string | undefined;
  readonly limits: Pick<Limits, (typeof TTL_KEYS)[number]>;
  readonly quotas: Quotas;
}

/** Each client has a gate of its own, under this name. */
export const ownerOf = ({ name }: ClientConfig): string => `gate:${name}`;

function jsonOf(field: Field, depth = 0): Json {
  if (depth > MAX_SCHEMA_DEPTH) field.fail(`is nested deeper than ${MAX_SCHEMA_DEPTH} levels`);
  if (field.isList) return field.items().map((item) => jsonOf(item, depth + 1));
  if (field.scalar !== undefined) return field.scalar as Json;
  return Object.fromEntries(field.entries().map(([key, child]) => [key, jsonOf(child, depth + 1)]));
}

function readTool(name: string, field: Field): Tool {
  const fields = keyed(field, ['effect', 'input', 'description', 'idempotent', 'sensitive', 'risk', 'revision']);
  const declared = {
    name,
    description: fields.description ? textOf(fields.description) : '',
    effect: choiceOf(fields.effect, EFFECTS, 'remote_mutation'),
    input: (fields.input ? jsonOf(fields.input) : { type: 'object' }) as Record<string, Json>,
    idempotent: choiceOf(fields.idempotent, ['true', 'false'], 'false') === 'true',
    sensitive: namesOf(fields.sensitive),
    ...(fields.risk && { risk: choiceOf(fields.risk, RISKS, 'high') }),
    ...(fields.revision && { revision: textOf(fields.revision) }),
  };
  return checked(field, () => declareTool(declared));
}

function readClient(name: string, field: Field, tools: GateConfig['tools']): ClientConfig {
  if (!CLIENT_NAME.test(name)) field.fail(CLIENT_NAME_RULE);
  const fields = keyed(field, ['token_sha256', 'tools'], (key, value) =>
    value.fail(
      key === 'token'
        ? 'a token does not belong in this file; agentrt-gate client add makes one, and keeps its hash'
        : `unknown key; ${didYouMean(key, ['token_sha256', 'tools'])}`,
    ),
  );
  const tokenHashes = namesOf(fields.token_sha256).map((hash) => hash.toLowerCase());
  if (tokenHashes.length === 0 || !tokenHashes.every((hash) => /^[0-9a-f]{64}$/.test(hash))) {
    (fields.token_sha256 ?? field).fail(
      'needs the SHA-256 of a token, in 64 hex digits; agentrt-gate client add makes one',
    );
  }
  const names = fields.tools ? [...new Set(namesOf(fields.tools))] : [...tools.keys()];
  const toolNamed = (typed: string): Tool =>
    tools.get(typed)?.tool ??
    (fields.tools ?? field).fail(`${typed} is not one of the tools; ${didYouMean(typed, [...tools.keys()])}`);
  return { name, tokenHashes, tools: names.map(toolNamed), line: field.line };
}

function readClients(field: Field | undefined, tools: GateConfig['tools']): ClientConfig[] {
  const holders = new Map<string, string>();
  return (field?.entries() ?? []).map(([name, item]) => {
    const client = readClient(name, item, tools);
    for (const hash of new Set(client.tokenHashes)) {
      if (holders.has(hash)) item.fail(`has the token of ${holders.get(hash)}; give each client its own`);
      holders.set(hash, name);
    }
    return client;
  });
}

/** Throws `invalid_config`, naming the line. */
export function parseGateConfig(text: string, file: string): GateConfig {
  const root = readSource(text, file, 'invalid_config');
  if (root.entries().some(([key]) => key === 'servers'))
    root.fail('this is a config of agentrt-proxy, not of agentrt-gate');
  const fields = keyed(root, ['version', 'tools', 'clients', 'approvers', 'limits', ...RULE_KEYS]);
  if (!fields.version) return root.fail(`"version: ${CONFIG_VERSION}" is missing; agentrt-gate init writes a config`);
  if (numberOf(fields.version) !== CONFIG_VERSION) fields.version.fail(`is not ${CONFIG_VERSION}; upgrade agentrt`);

  const tools = new Map(
    (fields.tools?.entries() ?? []).map(([name, field]) => [name, { tool: readTool(name, field), line: field.line }]),
  );
  const rules = readRulesAbout([...tools.keys()], fields, 'the tools');
  const ruleFields = RULE_KEYS.flatMap((key) => fields[key]?.items() ?? []);
  const failAt = (line: number, problem: string): never =>
    (ruleFields.find((field) => field.line === line) ?? root).fail(problem);
  for (const [name, { tool }] of tools) {
    for (const { line, problem } of findMisfitRules(rules, name, tool.definition.inputSchema)) {
      failAt(line, problem.replace(/^\w+: /, ''));
    }
  }
  const withQuorum = rules.review.find(({ quorum }) => quorum);
  if (withQuorum && !fields.approvers)
    failAt(withQuorum.line, 'a quorum needs "approvers:", the path of an approvers file');

  const { approvalTtlMs, grantTtlMs, ...quotas } = keyed(fields.limits, [...QUOTA_KEYS, ...TTL_KEYS]);
  return {
    tools,
    clients: readClients(fields.clients, tools),
    rules,
    approvers: fields.approvers && pathOf(fields.approvers, file),
    limits: ttlsOf({ ...(approvalTtlMs && { approvalTtlMs }), ...(grantTtlMs && { grantTtlMs }) }),
    quotas: {
      ...DEFAULT_QUOTAS,
      ...Object.fromEntries(Object.entries(quotas).map(([key, field]) => [key, numberOf(field)])),
    },
  };
}

export const loadGateConfig = (file: string): GateConfig => parseGateConfig(readConfigText(file), file);
