import {
  AgentrtError,
  closest,
  isList,
  isObject,
  LIMIT_NAMES,
  messageOf,
  misspeltFrom,
  type Limits,
  type Model,
  type ToolDefinition,
  type ToolPermissions,
} from '../../core/index.ts';
import { normalizeGlob } from '../glob-syntax.ts';
import { normalizeHost, normalizePrefix } from '../patterns.ts';
import { rulesFrom, type CapOptions, type RulesOptions } from '../rules/options.ts';
import { rulesBehind } from '../rules/policy.ts';
import { joinRules, listRules, rulesFor } from '../rules/read.ts';
import { listedApprovers } from './rules.ts';
import { viewOf } from './view.ts';
import {
  APPROVAL_MODES,
  manifestTool,
  sealManifest,
  type ApprovalMode,
  type Manifest,
  type ManifestAgent,
} from './format.ts';

/** An agent that a program builds from the library. The options of `createDriver` and `createGate` fit. */
export interface ManifestSubject extends RulesOptions {
  readonly name: string;
  readonly tools: readonly { readonly definition: ToolDefinition }[];
  readonly model?: string | Pick<Model, 'name' | 'price'>;
  readonly limits?: Limits;
  /** The agents that it may ask. */
  readonly ask?: readonly string[];
  /** What its policy does with each tool, by name. The policy is code, so only its author can say. */
  readonly approval?: Readonly<Record<string, ApprovalMode>>;
  /** If `rulesPolicy` made it, its rules are listed. `deny`, `review` and `auto` state those of any other policy. */
  readonly policy?: unknown;
  readonly caps?: readonly CapOptions[];
  /** The path of its approvers file. */
  readonly approvers?: string;
}

const NORMALIZE: Record<string, (typed: string) => string> = {
  read: normalizeGlob,
  write: normalizeGlob,
  network: normalizeHost,
  env: (name) => name,
  exec: normalizePrefix,
};

function normalized(permissions: ToolPermissions): ToolPermissions {
  const entries = Object.entries(permissions).map(([key, list]: [string, string | string[]]) => {
    const normalize = NORMALIZE[key];
    if (!normalize) throw new Error(`permissions.${key} is unknown; use ${Object.keys(NORMALIZE).join(', ')}`);
    return [key, [list].flat().map(normalize)];
  });
  return Object.fromEntries(entries) as ToolPermissions;
}

/**
 * Checks a subject at run time. It may come from plain JavaScript, and a typo must not drop a restriction from the
 * manifest.
 */
function check({ name, tools, limits = {}, approval = {}, auto = [], ...rest }: ManifestSubject): void {
  if (typeof name !== 'string' || name === '') throw new Error('it needs a name');
  if (!isList(tools) || !tools.every((tool) => isObject(tool) && isObject(tool.definition))) {
    throw new Error('tools must be a list of what defineTool returns');
  }
  if (!isList(auto) || !auto.every((rule) => isObject(rule) || typeof rule === 'string'))
    throw new Error('auto must be a list of { tool, when }');
  for (const key of Object.keys(rest)) {
    const guess =
      key === 'approvers'
        ? undefined
        : (closest(key, ['limits', 'approval']) ?? misspeltFrom(key, ['deny', 'review', 'caps', 'approvers']));
    if (guess) throw new Error(`${key} is unknown; did you mean ${guess}?`);
  }
  for (const [key, value] of Object.entries(limits)) {
    if (!LIMIT_NAMES.some((known) => known === key))
      throw new Error(`limits.${key} is unknown; use ${LIMIT_NAMES.join(', ')}`);
    if (value !== undefined && !Number.isFinite(value)) throw new Error(`limits.${key} must be a finite number`);
  }
  if (!isObject(approval) || !Object.values(approval).every((mode) => APPROVAL_MODES.includes(mode))) {
    throw new Error("approval must give each tool's name 'denied', 'required' or 'none'");
  }
}

function agentOf(subject: ManifestSubject): ManifestAgent {
  const { name, tools, model, limits = {}, ask = [], approval = {}, deny, review, auto, caps, approvers } = subject;
  const stated = rulesFrom({ deny, review, auto, caps });
  for (const { key, tool } of [
    ...Object.keys(approval).map((tool) => ({ key: 'approval', tool })),
    ...listRules(stated),
  ]) {
    if (!tools.some(({ definition }) => definition.name === tool))
      throw new Error(`${key} names ${tool}, which is not one of its tools`);
  }
  const ofPolicy = rulesBehind(subject.policy);
  const all = ofPolicy ? joinRules(stated, ofPolicy) : stated;
  return {
    name,
    ...(model && typeof model === 'object' ? { model: model.name, price: model.price } : { model: model ?? null }),
    limits,
    delegation: [ask].flat(),
    approvers: listedApprovers(approvers),
    tools: tools.map(({ definition }) => {
      const rules = rulesFor(all, definition.name);
      const given = Object.hasOwn(approval, definition.name) ? approval[definition.name] : undefined;
      const byRules = ofPolicy && definition.effect === 'read_only' ? 'none' : 'required';
      const mode = given ?? (ofPolicy || rules.auto.length > 0 ? byRules : 'unspecified');
      const permissions = definition.permissions && normalized(definition.permissions);
      return manifestTool({ ...definition, permissions }, { enforced: false, mode, rules });
    }),
  };
}

/** The manifest of agents that a program builds. Throws `invalid_manifest`. */
export function createManifest(subjects: readonly ManifestSubject[]): Manifest {
  const agents = subjects.map((subject) => {
    try {
      check(subject);
      return agentOf(subject);
    } catch (error) {
      throw new AgentrtError('invalid_manifest', `agent ${JSON.stringify(subject.name)}: ${messageOf(error)}`, {
        cause: error,
      });
    }
  });
  const manifest = sealManifest(agents);
  viewOf(manifest, 'the manifest');
  return manifest;
}
