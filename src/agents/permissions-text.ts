import type { ToolDefinition } from '../core/index.ts';
import type { Declaration, PermissionName } from '../permissions/index.ts';
import { describeCap, describeRule } from '../permissions/rules/index.ts';

/** For each permission: its words, and the tools that it matters to. */
const WORDS: Partial<Record<PermissionName, readonly [string, RegExp]>> = {
  read: ['read files that match', /./],
  write: ['change files that match', /^(write|edit|move|delete)_file$|^(catalog|git_commit|run_command)$/],
  exec: ['run commands that begin with', /^run_command$/],
  network: ['reach the hosts', /^(fetch_url|run_command)$/],
  ask: ['ask the agents', /^ask$/],
};

const listed = (patterns: readonly string[]): string => patterns.map((pattern) => JSON.stringify(pattern)).join(', ');

const sentence = (opening: string, items: readonly string[]): string[] =>
  items.length > 0 ? [`${opening}: ${items.join('; ')}.`] : [];

/** What commands may do beyond that, where it is granted. */
function commandLines({ scratch, toolchains, unconfined }: Declaration['permissions']): string[] {
  const lines = [
    ['have commands write in the folders', scratch],
    ['have commands read, outside the project, the folders', toolchains],
    ["run outside the sandbox, each time after a person's approval, commands that begin with", unconfined],
  ] as const;
  return lines.filter(([, items]) => items.length > 0).map(([words, items]) => `- ${words}: ${listed(items)}`);
}

/** What an agent may do, for its prompt, so that it does not learn it by being denied. The gate does not rely on this. */
export function permissionsText(
  { permissions, deny, review, auto, caps }: Declaration,
  tools: readonly Pick<ToolDefinition, 'name' | 'effect'>[],
): string {
  if (tools.length === 0) return '';
  const granted = Object.entries(WORDS).flatMap(([name, [words, matters]]) => {
    if (!tools.some((tool) => matters.test(tool.name))) return [];
    if (name === 'exec' && permissions.exec.includes('*')) return ['- run any command, in a sandbox'];
    return [`- ${words}: ${listed(permissions[name as PermissionName]) || 'none'}`];
  });
  const rulesFor = (name: string): Declaration['auto'] => auto.filter(({ tool }) => tool === name.toLowerCase());
  const waiting = tools
    .filter(
      ({ name, effect }) =>
        effect !== 'read_only' && !rulesFor(name).some(({ when }) => Object.keys(when).length === 0),
    )
    .map(({ name }) => name);
  const exceptions = waiting.flatMap(rulesFor).map(describeRule);
  const except = exceptions.length > 0 ? `, except ${exceptions.join('; ')}` : '';
  const approval = `Calls of ${waiting.join(', ')} wait for a person's approval${except}. Just make the call, and they are asked.`;
  return [
    '# Your permissions',
    'Paths are relative to the project. You may:',
    ...granted,
    ...(tools.some(({ name }) => name === 'run_command') ? commandLines(permissions) : []),
    'Anything else is denied.',
    ...(waiting.length > 0 ? [approval] : []),
    ...sentence('These calls are denied', deny.map(describeRule)),
    ...sentence('These calls always wait for approval', review.map(describeRule)),
    ...sentence('Calls past these limits are denied', caps.map(describeCap)),
  ].join('\n');
}
