import { lstatSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import { AgentrtError, messageOf, shellWord } from '../core/index.ts';
import {
  findingLine,
  lineOf,
  readManifest,
  sealManifest,
  verifyManifest,
  type Declaration,
  type ForeignManifest,
  type Manifest,
} from '../permissions/index.ts';
import { agentsIn, baselinePath, type Project } from '../project/index.ts';
import { manifestAgent } from '../tools/index.ts';
import { readAgent, type LoadedAgent } from './load.ts';
import { readDeclaration } from './team.ts';

/** Memoises `compute` for the arguments of its last call. */
function rememberLast<Args extends unknown[], Value>(compute: (...args: Args) => Value): (...args: Args) => Value {
  let last: { args: Args; value: Value } | undefined;
  return (...args) => {
    if (last?.args.length !== args.length || last.args.some((arg, at) => arg !== args[at])) {
      last = { args, value: compute(...args) };
    }
    return last.value;
  };
}

/** A text that changes whenever the baseline does. Undefined when there is none; a broken link counts as one. */
export function baselineVersion({ agentsDir }: Project): string | undefined {
  const path = baselinePath(agentsDir);
  try {
    if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
    const { ino, size, ctimeNs } = statSync(path, { bigint: true });
    return `${ino} ${size} ${ctimeNs}`;
  } catch (error) {
    return messageOf(error);
  }
}

const readBaseline = rememberLast<[path: string, version: string], Manifest | ForeignManifest>((path) =>
  readManifest(path),
);
const shownPath = ({ agentsDir }: Project): string => relative('.', baselinePath(agentsDir));

/** Each way in which an agent, with the model in effect, is wider than the baseline. Throws `invalid_baseline`. */
export function wideningsOf(project: Project, { declaration, model, override }: LoadedAgent): string[] {
  const version = baselineVersion(project);
  if (version === undefined) return [];
  let baseline: Manifest | ForeignManifest;
  try {
    baseline = readBaseline(shownPath(project), version);
  } catch (error) {
    throw new AgentrtError('invalid_baseline', messageOf(error), { cause: error });
  }
  const { findings } = verifyManifest(sealManifest([manifestAgent(declaration, project.root, model.name)]), baseline);
  return findings
    .filter(({ severity }) => severity !== 'info')
    .map((finding) => {
      const isOverridden = override !== undefined && finding.code === 'agent.model.changed';
      return findingLine(
        finding,
        isOverridden ? undefined : { file: declaration.file, line: lineOf(finding, declaration) },
      );
    });
}

function requireWithinBaseline(project: Project, loaded: LoadedAgent): void {
  const widenings = wideningsOf(project, loaded);
  if (widenings.length === 0) return;
  const file = shownPath(project);
  const accept = [
    'agentrt',
    'manifest',
    'generate',
    ...(loaded.override ? ['--model', loaded.override] : []),
    '--out',
    file,
  ];
  const found = widenings.map((line) => `[${line}]`).join(' ');
  const message = `${loaded.declaration.name} is wider than ${file}: ${found}; undo that, or accept it with: ${accept.map(shellWord).join(' ')}`;
  throw new AgentrtError('wider_than_baseline', message);
}

/** `readAgent`, for an agent that is about to work: it must also lie within the team's baseline, if there is one. */
export function loadAgent(project: Project, name: string, override: string | undefined): LoadedAgent {
  const loaded = readAgent(project, name, override);
  requireWithinBaseline(project, loaded);
  return loaded;
}

function ifValid<Value>(read: () => Value): Value[] {
  try {
    return [read()];
  } catch {
    return [];
  }
}

function hashOfTeam(root: string, model: string | undefined, ...team: Declaration[]): string {
  const agents = team.flatMap((declaration) => ifValid(() => manifestAgent(declaration, root, model)));
  return sealManifest(agents).manifestSha256;
}

const rememberedHashOfTeam = rememberLast(hashOfTeam);

/** The hash that `agentrt manifest generate` would give the team as it is served. Agents that do not load are left out. */
export function manifestHash({ root, agentsDir }: Project, { declaration, override }: LoadedAgent): string {
  const team = agentsIn(agentsDir).flatMap((name) =>
    name === declaration.name ? [declaration] : ifValid(() => readDeclaration(agentsDir, name)),
  );
  const dependsOnOtherFiles = team.some(({ modules, mcp }) => modules.length > 0 || mcp);
  return (dependsOnOtherFiles ? hashOfTeam : rememberedHashOfTeam)(root, override, ...team);
}
