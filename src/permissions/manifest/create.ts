import {
  AgentrtError,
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
import { manifestTool, sealManifest, type ApprovalMode, type Manifest, type ManifestAgent } from './format.ts';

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
  const patterns = (name: string): string[] => [when[name] ?? []].flat().map((typed) => normalizePattern(name, typed));
  return Object.fromEntries(Object.keys(when).map((name) => [name, patterns(name)]));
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
  if (!isList(tools) || !tools.every((tool) => isObject(tool) && isObject(tool.definition))) {
    throw new Error('tools must be a list of what defineTool returns');
  }
  const unknownLimit = Object.keys(limits).find((key) => !LIMIT_NAMES.some((known) => known === key));
  if (unknownLimit) throw new Error(`limits.${unknownLimit} is unknown; use ${LIMIT_NAMES.join(', ')}`);
  const unknownTool = Object.keys(approval).find((key) => !tools.some(({ definition }) => definition.name === key));
  if (unknownTool) throw new Error(`approval names ${unknownTool}, which is not one of its tools`);
  return {
    name,
    ...(typeof model === 'object' ? { model: model.name, price: model.price } : { model: model ?? null }),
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
      if (typeof subject.name !== 'string' || subject.name === '') throw new Error('it needs a name');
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
