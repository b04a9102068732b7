import {
  AgentrtError,
  closest,
  isList,
  isObject,
  LIMIT_NAMES,
  messageOf,
  type Limits,
  type Model,
  type ToolDefinition,
  type ToolPermissions,
} from '../../core/index.ts';
import { normalizePattern, type Condition } from '../auto.ts';
import { normalizeGlob } from '../glob-syntax.ts';
import { normalizeHost, normalizePrefix } from '../patterns.ts';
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
export interface ManifestSubject {
  readonly name: string;
  readonly tools: readonly { readonly definition: ToolDefinition }[];
  readonly model?: string | Pick<Model, 'name' | 'price'>;
  readonly limits?: Limits;
  /** The agents that it may ask. */
  readonly ask?: readonly string[];
  /** What its policy does with each tool, by name. The policy is code, so only its author can say. */
  readonly approval?: Readonly<Record<string, ApprovalMode>>;
  /** The calls that run unasked although their tool's approval is `required`. */
  readonly auto?: readonly {
    readonly tool: string;
    readonly when?: Readonly<Record<string, string | readonly string[]>>;
  }[];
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

function conditionOf(when: Readonly<Record<string, string | readonly string[]>> = {}): Condition {
  const patterns = (name: string): string[] =>
    [when[name] ?? []].flat().map((typed: unknown) => normalizePattern(name, String(typed)));
  return Object.fromEntries(Object.keys(when).map((name) => [name, patterns(name)]));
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
  if (!isList(auto) || !auto.every(isObject)) throw new Error('auto must be a list of { tool, when }');
  for (const key of Object.keys(rest)) {
    const guess = closest(key, ['limits', 'approval']);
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
  for (const [key, names] of Object.entries({ approval: Object.keys(approval), auto: auto.map(({ tool }) => tool) })) {
    const unknown = names.filter((named) => !tools.some(({ definition }) => definition.name === named));
    if (unknown.length > 0) throw new Error(`${key} names ${String(unknown[0])}, which is not one of its tools`);
  }
}

function agentOf({
  name,
  tools,
  model,
  limits = {},
  ask = [],
  approval = {},
  auto = [],
}: ManifestSubject): ManifestAgent {
  return {
    name,
    ...(model && typeof model === 'object' ? { model: model.name, price: model.price } : { model: model ?? null }),
    limits,
    delegation: [ask].flat(),
    tools: tools.map(({ definition }) => {
      const rules = auto.filter(({ tool }) => tool === definition.name).map(({ when }) => conditionOf(when));
      const stated = Object.hasOwn(approval, definition.name) ? approval[definition.name] : undefined;
      const permissions = definition.permissions && normalized(definition.permissions);
      const mode = stated ?? (rules.length > 0 ? 'required' : 'unspecified');
      return manifestTool({ ...definition, permissions }, { enforced: false, mode, auto: rules });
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
