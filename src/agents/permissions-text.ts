import type { ToolDefinition } from '../core/index.ts';
import { describeAutoRule, type Declaration, type PermissionName } from '../permissions/index.ts';

/** For each permission: its words, and the tools that it matters to. */
const WORDS: Partial<Record<PermissionName, readonly [string, RegExp]>> = {
  read: ['read files that match', /./],
  write: ['change files that match', /^(write|edit|move|delete)_file$|^catalog$|^run_command$/],
  exec: ['run commands that begin with', /^run_command$/],
  network: ['reach the hosts', /^(fetch_url|run_command)$/],
  ask: ['ask the agents', /^ask$/],
};

/** What an agent may do, for its prompt, so that it does not learn it by being denied. The gate does not rely on this. */
export function permissionsText(
  { permissions, auto }: Declaration,
  tools: readonly Pick<ToolDefinition, 'name' | 'effect'>[],
): string {
  if (tools.length === 0) return '';
  const granted = Object.entries(WORDS).flatMap(([name, [words, matters]]) => {
    const patterns = permissions[name as PermissionName].map((pattern) => JSON.stringify(pattern));
    return tools.some((tool) => matters.test(tool.name)) ? [`- ${words}: ${patterns.join(', ') || 'none'}`] : [];
  });
  const rulesFor = (name: string): Declaration['auto'] => auto.filter(({ tool }) => tool === name);
  const waiting = tools
    .filter(
      ({ name, effect }) =>
        effect !== 'read_only' && !rulesFor(name).some(({ when }) => Object.keys(when).length === 0),
    )
    .map(({ name }) => name);
  const exceptions = waiting.flatMap(rulesFor).map((rule) => describeAutoRule(rule).replace(/^auto: /, ''));
  const except = exceptions.length > 0 ? `, except ${exceptions.join('; ')}` : '';
  const approval = `Calls of ${waiting.join(', ')} wait for a person's approval${except}. Just make the call, and they are asked.`;
  return [
    '# Your permissions',
    'Paths are relative to the project. You may:',
    ...granted,
    'Anything else is denied.',
    ...(waiting.length > 0 ? [approval] : []),
  ].join('\n');
}
