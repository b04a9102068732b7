import { folderWarnings, misnamedWarnings, readAgent, wideningsOf } from '../../agents/index.ts';
import { AgentrtError, messageOf, sanitize } from '../../core/index.ts';
import { missingProgram } from '../../models/index.ts';
import { agentsIn } from '../../project/index.ts';
import { commandWarnings } from '../../tools/index.ts';
import { print } from '../shared/index.ts';
import { COMMANDS, EXIT, noAgentsHint, requireAgent, type Invocation } from './invocation.ts';

/** The permission without which a tool can do nothing. */
const NEEDS = {
  write_file: 'write',
  edit_file: 'write',
  move_file: 'write',
  delete_file: 'write',
  ask: 'ask',
  run_command: 'exec',
  fetch_url: 'network',
} as const;

interface Finding {
  readonly level: 'ok' | 'warning' | 'error';
  readonly text: string;
}

async function examine({ project, flags }: Invocation, name: string, team: readonly string[]): Promise<Finding[]> {
  if (!agentsIn(project.agentsDir).includes(name)) return [{ level: 'ok', text: 'defined on another machine' }];
  try {
    const loaded = readAgent(project, name, flags.model);
    const { declaration, model } = loaded;
    const { tools, permissions, warnings } = declaration;
    const missing = missingProgram(model);
    const doubts = [
      ...warnings,
      ...folderWarnings(declaration, project.root),
      ...(await commandWarnings(declaration, project.root)),
      ...Object.entries(NEEDS)
        .filter(([tool, permission]) => tools.includes(tool) && permissions[permission].length === 0)
        .map(([tool, permission]) => `every call of ${tool} will be denied, as permissions.${permission} is empty`),
      ...permissions.ask
        .filter((other) => other !== '*' && !team.includes(other))
        .map((other) => `permissions.ask names "${other}", which is no agent`),
      ...(model.kind === 'builtin' && !tools.includes('search')
        ? ['the builtin model cannot answer without the search tool']
        : []),
      ...(Object.hasOwn(COMMANDS, name) ? [`its name is also a command; ask it with: ask -- ${name} "…"`] : []),
    ];
    const errors = [
      ...(missing ? [`the model program "${missing}" was not found; install it, or choose another model`] : []),
      ...wideningsOf(project, loaded).map((line) => `wider than the baseline: ${line}`),
    ];
    const verdicts: Finding[] =
      errors.length > 0
        ? errors.map((text) => ({ level: 'error', text }))
        : [{ level: 'ok', text: `model ${model.name}; tools ${tools.join(', ') || 'none'}` }];
    return [...verdicts, ...doubts.map((text) => ({ level: 'warning' as const, text }))];
  } catch (error) {
    return [{ level: 'error', text: messageOf(error) }];
  }
}

/** Calls no model, so it costs nothing, and cannot tell whether a login is good. */
export async function doctor(invocation: Invocation, [only]: string[]): Promise<number> {
  if (only !== undefined) await requireAgent(invocation, only);
  const team = await invocation.transport.agents();
  if (only === undefined)
    for (const text of misnamedWarnings(invocation.project.agentsDir)) print(sanitize(`warning ${text}`));
  if (team.length === 0) throw new AgentrtError('unknown_agent', noAgentsHint(invocation));
  const findings: (Finding & { name: string })[] = [];
  for (const name of only === undefined ? team : [only]) {
    for (const finding of await examine(invocation, name, team)) findings.push({ name, ...finding });
  }
  for (const { name, level, text } of findings) print(sanitize(`${level.padEnd(8)}${name}: ${text}`));
  return findings.some(({ level }) => level === 'error') ? EXIT.unavailable : EXIT.answered;
}
