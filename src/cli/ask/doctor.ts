import {
  folderWarnings,
  loadDeclaration,
  misnamedWarnings,
  quorumWarnings,
  readAgent,
  unmatchedGrants,
  wideningsOf,
} from '../../agents/index.ts';
import { AgentrtError, codeOf, messageOf, sanitize } from '../../core/index.ts';
import { HOSTS, loadSetup } from '../../integrations/hook/index.ts';
import { missingProgram, modelOf, probeModel, type ModelChoice } from '../../models/index.ts';
import { agentsIn, type Project } from '../../project/index.ts';
import { commandWarnings, ownToolWarnings, projectInstructions } from '../../tools/index.ts';
import { print, UsageError } from '../shared/index.ts';
import { COMMANDS, EXIT, noAgentsHint, requireAgent, YIELDING, type Invocation } from './invocation.ts';
import { timeoutMsOf } from './question.ts';

/** The permission without which a tool can do nothing. */
const NEEDS = {
  write_file: 'write',
  edit_file: 'write',
  move_file: 'write',
  delete_file: 'write',
  git_commit: 'write',
  ask: 'ask',
  run_command: 'exec',
  fetch_url: 'network',
} as const;

interface Finding {
  readonly level: 'ok' | 'note' | 'warning' | 'error';
  readonly text: string;
}

const ELSEWHERE: Finding = { level: 'ok', text: 'defined on another machine' };

type Probe = (choice: ModelChoice) => Promise<Finding[]>;

/** Calls each model once, however many agents use it. */
function prober(timeoutMs: number | undefined): Probe {
  const problems = new Map<string, string | undefined>();
  return async (choice) => {
    const model = modelOf(choice);
    if (!model) return [];
    if (!problems.has(model.name)) problems.set(model.name, await probeModel(model, timeoutMs));
    const problem = problems.get(model.name);
    return [
      problem === undefined
        ? { level: 'ok', text: `${model.name} replied with the tool call that it was asked for` }
        : { level: 'error', text: `${model.name} failed the probe: ${problem}` },
    ];
  };
}

const nameClash = (name: string): string =>
  YIELDING.includes(name)
    ? `it hides the command "ask ${name}"; rename it to have that`
    : `its name is also a command; ask it with: ask -- ${name} "…"`;

/** An agent that only governs a coding CLI needs no model. Undefined if no installed hook names it. */
async function examineHooked(project: Project, name: string): Promise<Finding[] | undefined> {
  const { installedFlags } = await loadSetup();
  try {
    const host = HOSTS.find((host) => installedFlags({ host, project })?.agent === name);
    if (!host) return undefined;
    loadDeclaration(project, name);
    return [{ level: 'ok', text: `governs ${host.name}; check that with: agentrt-hook doctor` }];
  } catch (error) {
    return [{ level: 'error', text: messageOf(error) }];
  }
}

async function examine(
  { project, flags }: Invocation,
  name: string,
  team: readonly string[],
  probe?: Probe,
): Promise<Finding[]> {
  try {
    const loaded = readAgent(project, name, flags.model);
    const { declaration, model } = loaded;
    const { tools, permissions, warnings } = declaration;
    const missing = missingProgram(model);
    const unmatched = unmatchedGrants(declaration, project.root);
    const doubts = [
      ...warnings,
      ...folderWarnings(declaration, project.root),
      ...quorumWarnings(declaration, project),
      ...unmatched.filter(({ isOdd }) => isOdd).map(({ text }) => text),
      ...projectInstructions({ ...project, declaration }).warnings,
      ...(await ownToolWarnings(declaration, project.root)),
      ...(await commandWarnings({ ...project, declaration })),
      ...Object.entries(NEEDS)
        .filter(([tool, permission]) => tools.includes(tool) && permissions[permission].length === 0)
        .filter(([tool]) => tool !== 'run_command' || permissions.unconfined.length === 0)
        .map(([tool, permission]) => `every call of ${tool} will be denied, as permissions.${permission} is empty`),
      ...permissions.ask
        .filter((other) => other !== '*' && !team.includes(other))
        .map((other) => `permissions.ask names "${other}", which is no agent`),
      ...(model.kind === 'builtin' && !tools.includes('search')
        ? ['the builtin model cannot answer without the search tool']
        : []),
      ...(Object.hasOwn(COMMANDS, name) ? [nameClash(name)] : []),
    ];
    const errors = [
      ...(missing ? [`the model program "${missing}" was not found; install it, or choose another model`] : []),
      ...wideningsOf(project, loaded).map((line) => `wider than the baseline: ${line}`),
    ];
    const verdicts: Finding[] =
      errors.length > 0
        ? errors.map((text) => ({ level: 'error', text }))
        : [{ level: 'ok', text: `model ${model.name}; tools ${tools.join(', ') || 'none'}` }];
    const probed = probe && !missing ? await probe(model) : [];
    const notes = unmatched.filter(({ isOdd }) => !isOdd).map(({ text }) => ({ level: 'note' as const, text }));
    return [...verdicts, ...probed, ...doubts.map((text) => ({ level: 'warning' as const, text })), ...notes];
  } catch (error) {
    const hooked = codeOf(error) === 'no_model' ? await examineHooked(project, name) : undefined;
    return hooked ?? [{ level: 'error', text: messageOf(error) }];
  }
}

/** Without `--probe` it calls no model, so it costs nothing, and cannot tell whether a login is good. */
export async function doctor(invocation: Invocation, [only]: string[]): Promise<number> {
  const { flags } = invocation;
  if (flags.timeout !== undefined && !flags.probe) throw new UsageError('ask doctor takes --timeout only with --probe');
  const probe = flags.probe ? prober(timeoutMsOf(invocation)) : undefined;
  if (only !== undefined) await requireAgent(invocation, only);
  const team = await invocation.transport.agents();
  if (only === undefined)
    for (const text of misnamedWarnings(invocation.project.agentsDir)) print(sanitize(`warning ${text}`));
  if (team.length === 0) throw new AgentrtError('unknown_agent', noAgentsHint(invocation));
  const local = new Set(agentsIn(invocation.project.agentsDir));
  let hasError = false;
  for (const name of only === undefined ? team : [only]) {
    for (const { level, text } of local.has(name) ? await examine(invocation, name, team, probe) : [ELSEWHERE]) {
      print(sanitize(`${level.padEnd(8)}${name}: ${text}`));
      hasError ||= level === 'error';
    }
  }
  return hasError ? EXIT.unavailable : EXIT.answered;
}
