// The tools of a coding CLI, under the names of our own that do the same. The host runs them, and ours judge them.
import { canonical, type JsonObject, type PolicyDecision } from '../../core/index.ts';
import { rulesFor } from '../../permissions/rules/index.ts';
import type { Tool } from '../../runtime/index.ts';
import { objectSchema, PATH_SCHEMA, type Builtin, type Scope } from '../builtin.ts';
import { runCommand } from '../command/run-command.ts';
import { fetchUrl } from '../fetch-url.ts';
import { deleteFile, editFile, moveFile, writeFile } from '../files/change.ts';
import { listFiles, readFile } from '../files/read.ts';
import { grep } from '../search/grep.ts';
import { toolboxWith, toolOf, type Toolbox } from '../toolbox.ts';
import { judgeListing, judgeSearch } from './folders.ts';
import { foreignTool, protectedArgument } from './foreign.ts';
import { judgePatch, toolsInPatch, type PatchArgs } from './patch.ts';
import type { ShellArgs } from './shell.ts';

/** A host's call, in our terms. */
export interface HostedCall {
  readonly tool: string;
  readonly args: JsonObject;
}

/** The name of a patch that does the work of several tools. */
export const MIXED_PATCH = 'apply_patch';

const TEXT = { type: 'string' };
const PATCH = objectSchema({ patch: TEXT, cwd: PATH_SCHEMA });
const EDIT = objectSchema(
  { path: PATH_SCHEMA, old: { type: 'string', minLength: 1 }, new: TEXT },
  { all: { type: 'boolean' } },
);
const FOLDER = objectSchema({ path: PATH_SCHEMA }, { glob: TEXT, pattern: TEXT });

/** A file tool whose work a patch can also do. */
const orPatch = (builtin: Builtin<unknown>, input = builtin.input): Builtin<unknown> => ({
  ...builtin,
  input: { anyOf: [input, PATCH] },
});

const fetchAll: Builtin<{ url: string | readonly string[] }> = {
  ...fetchUrl,
  input: objectSchema({ url: { anyOf: [TEXT, { type: 'array', minItems: 1, items: TEXT }] } }),
  async judge({ url }, scope) {
    const reasons = [];
    for (const each of [url].flat()) reasons.push((await fetchUrl.judge({ url: each }, scope)).reason);
    return { outcome: 'allow', reason: [...new Set(reasons)].join(', ') };
  },
  execute: () => null,
};

const shellLine: Builtin<ShellArgs> = {
  ...runCommand,
  description: 'Run a line of bash',
  input: objectSchema({ command: TEXT, cwd: PATH_SCHEMA }),
  judge: async (args, scope) => (await import('./shell.ts')).judgeLine(args, scope),
  execute: () => null,
};

const TABLE: readonly Builtin<unknown>[] = [
  readFile,
  { ...listFiles, input: FOLDER, judge: judgeListing },
  { ...grep, input: FOLDER, judge: judgeSearch },
  orPatch(writeFile),
  orPatch(editFile, objectSchema({ edits: { type: 'array', minItems: 1, items: EDIT } })),
  orPatch(moveFile),
  orPatch(deleteFile),
  { ...editFile, name: MIXED_PATCH, input: PATCH },
  shellLine,
  fetchAll,
];

/** The host's own arguments were checked as they were translated. Only an amendment is worth loading a validator for. */
const trusting = (tool: Tool, args: JsonObject): Tool => ({
  ...tool,
  parse: async (raw) => (canonical(raw) === canonical(args) ? { args } : tool.parse(raw)),
});

async function foreignToolbox({ tool: name }: HostedCall, scope: Scope): Promise<Toolbox> {
  const own = await foreignTool(name, scope);
  const toolbox = toolboxWith([], scope, [own]);
  const access = own.tool.definition.effect === 'read_only' ? 'read' : 'write';
  return {
    ...toolbox,
    policy: async (request): Promise<PolicyDecision> =>
      protectedArgument(request.args, access, scope) ?? toolbox.policy(request),
  };
}

/** The one tool of a call, with the agent's policy and caps for it. */
export async function hostedToolbox(call: HostedCall, scope: Scope): Promise<Toolbox> {
  const { tool: name, args } = call;
  const { declaration } = scope;
  const builtin = TABLE.find((row) => row.name === name);
  if (!builtin) return foreignToolbox(call, scope);
  const tools = [trusting(toolOf(builtin), args)];
  const { patch } = args;
  if (typeof patch !== 'string')
    return { ...toolboxWith(declaration.tools.includes(name) ? [builtin] : [], scope), tools };

  const patching: Builtin<PatchArgs> = { ...builtin, appliesRules: true, judge: judgePatch };
  const caps = toolsInPatch(patch).flatMap((tool) => rulesFor(declaration, tool).caps);
  return { ...toolboxWith([patching], scope), tools, declaredCaps: new Map([[name, caps]]) };
}
