import {
  codeOf,
  didYouMean,
  messageOf,
  type Json,
  type JsonObject,
  type PolicyDecision,
  type PolicyRequest,
} from '../core/index.ts';
import { rulesOf, type Declaration } from '../permissions/index.ts';
import { explained, rulesFor, type Cap, type Explanation } from '../permissions/rules/index.ts';
import { fromJsonSchema, toolWithSchema, type Schema, type Tool, type ToolCode } from '../runtime/index.ts';
import type { Builtin, Scope, ToolboxOptions } from './builtin.ts';
import { approversFileFor } from './own/declared.ts';
import { loadOwnTools, type OwnTool } from './own/load.ts';
import { withRules } from './ruled.ts';
import { builtinsOf } from './table.ts';

const compiled = new Map<Builtin<unknown>, Schema>();

/** A tool's JSON Schema, compiled once for all agents and only when first called: a manifest needs no validator. */
function lazySchema(builtin: Builtin<unknown>): Schema {
  return {
    json: builtin.input,
    parse(value) {
      const schema = compiled.get(builtin) ?? fromJsonSchema(builtin.input);
      compiled.set(builtin, schema);
      return schema.parse(value);
    },
  };
}

export function toolOf(builtin: Builtin<unknown>, code?: ToolCode): Tool {
  const { name, description, effect, risk, timeoutMs } = builtin;
  return toolWithSchema({ name, description, effect, risk, timeoutMs }, lazySchema(builtin), code);
}

/**
 * Whether an error is a denial, a malformed glob or a system error such as EACCES. These deny the call and are shown to
 * the agent. Any other error is a bug in the policy.
 */
const isOrdinary = (error: unknown): boolean => /^(denied|invalid_glob|E[A-Z]+)$/.test(codeOf(error) ?? '');

async function judge(builtin: Builtin<unknown>, args: JsonObject, scope: Scope): Promise<PolicyDecision> {
  try {
    return await builtin.judge(args, scope);
  } catch (error) {
    if (!isOrdinary(error)) throw error;
    return { outcome: 'deny', reason: messageOf(error).toWellFormed() };
  }
}

export function undeclared(tool: string, { tools }: Declaration): PolicyDecision {
  const hint = tools.length > 0 ? didYouMean(tool, tools) : 'it has none';
  return { outcome: 'deny', reason: `${tool} is not among this agent's tools; ${hint}` };
}

function announced(tool: Tool, { onExecute }: ToolboxOptions): Tool {
  const execute: ToolCode['execute'] = (args, context) => {
    onExecute?.(tool.definition.timeoutMs);
    return tool.code?.execute(args, context);
  };
  return { ...tool, code: { execute } };
}

export interface Toolbox {
  readonly tools: Tool[];
  readonly policy: (request: Pick<PolicyRequest, 'tool' | 'args'>) => Promise<PolicyDecision>;
  readonly declaredCaps: ReadonlyMap<string, readonly Cap[]>;
}

/** An agent's tools and the policy over them: the built-in ones from its declaration, and its `own`. Touches no file. */
export function toolboxFor(options: ToolboxOptions, own: readonly OwnTool[] = []): Toolbox {
  return toolboxWith(builtinsOf(options.declaration), options, own);
}

export function toolboxWith(
  builtins: readonly Builtin<unknown>[],
  options: ToolboxOptions,
  own: readonly OwnTool[] = [],
): Toolbox {
  const { declaration } = options;
  const scope: Scope = { ...options, rules: rulesOf(declaration) };
  return {
    tools: [
      ...builtins.map((builtin) =>
        toolOf(builtin, {
          execute(args, context) {
            const seconds = args['timeout_seconds'];
            options.onExecute?.(typeof seconds === 'number' ? seconds * 1000 : builtin.timeoutMs);
            return builtin.execute(args, scope, context);
          },
        }),
      ),
      ...own.map(({ tool }) => announced(tool, options)),
    ],
    async policy({ tool: { name, effect }, args }) {
      const call = { tool: name, effect, args };
      const mine = own.find(({ tool }) => tool.name === name);
      if (mine) return withRules(mine.rules, call, mine.permitted);
      const builtin = builtins.find((candidate) => candidate.name === name);
      if (!builtin) return undeclared(name, declaration);
      const permitted = await judge(builtin, args, scope);
      return builtin.appliesRules ? permitted : withRules(declaration, call, permitted);
    },
    declaredCaps: new Map([
      ...builtins.map(({ name }) => [name, rulesFor(declaration, name).caps] as const),
      ...own.map(({ tool, rules }) => [tool.name, rules.caps] as const),
    ]),
  };
}

/**
 * The verdict that the gate would reach on a call now, with the caps that it would count toward. The agent's modules are
 * loaded, but no call is made or recorded, and the database is not read.
 */
export async function explainCall(options: ToolboxOptions, name: string, raw: Json): Promise<Explanation> {
  const { tools, policy, declaredCaps } = toolboxFor(
    options,
    (await loadOwnTools(options.declaration, options.root)).tools,
  );
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) return undeclared(name, options.declaration);
  const parsed = await tool.parse(raw);
  if ('problem' in parsed)
    return { outcome: 'deny', reason: `the arguments do not fit the tool's schema: ${parsed.problem}` };
  const verdict = await policy({ tool: tool.definition, args: parsed.args });
  const hasApprovers = approversFileFor(options.declaration, options) !== undefined;
  return explained(verdict, parsed.args, declaredCaps.get(name) ?? [], hasApprovers);
}
