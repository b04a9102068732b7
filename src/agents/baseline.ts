import { lstatSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import { AgentrtError, messageOf, shellWord } from '../core/index.ts';
import { readApprovers } from '../permissions/approvers/index.ts';
import {
  findingLine,
  lineOf,
  readManifest,
  remembered,
  sealManifest,
  verifierAgainst,
  type Declaration,
  type Verifier,
} from '../permissions/index.ts';
import { agentsIn, approversPath, baselinePath, type Project } from '../project/index.ts';
import { approversFileFor, manifestAgent } from '../tools/index.ts';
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

/** A text that changes whenever the file does. Undefined when there is none; a broken link counts as one. */
function versionOf(path: string): string | undefined {
  try {
    if (!lstatSync(path, { throwIfNoEntry: false })) return undefined;
    const { ino, size, ctimeNs } = statSync(path, { bigint: true });
    return `${ino} ${size} ${ctimeNs}`;
  } catch (error) {
    return messageOf(error);
  }
}

/** A text that changes whenever the baseline or the approvers file does. */
export const reviewedVersion = ({ agentsDir }: Project): string =>
  [baselinePath(agentsDir), approversPath(agentsDir)].map((path) => path && versionOf(path)).join();

const readBaseline = rememberLast<[path: string, version: string], Verifier>((path) =>
  verifierAgainst(readManifest(path)),
);
const shownPath = ({ agentsDir }: Project): string => relative('.', baselinePath(agentsDir));

/** An agent with the model in effect, which one under a coding CLI does not have. */
type Served = Pick<LoadedAgent, 'declaration'> & Partial<LoadedAgent>;

/** Each way in which an agent, with the model in effect, is wider than the baseline. Throws `invalid_baseline`. */
export function wideningsOf(project: Project, { declaration, model, override }: Served): string[] {
  const version = versionOf(baselinePath(project.agentsDir));
  if (version === undefined) return [];
  let verify: Verifier;
  try {
    verify = readBaseline(shownPath(project), version);
  } catch (error) {
    throw new AgentrtError('invalid_baseline', messageOf(error), { cause: error });
  }
  const { findings } = verify(sealManifest([manifestAgent(declaration, project, model?.name)]));
  return findings
    .filter(({ severity }) => severity !== 'info')
    .map((finding) => {
      const isOverridden = override !== undefined && finding.code === 'agent.model.changed';
      const isElsewhere = isOverridden || finding.code === 'agent.approvers.widened';
      return findingLine(
        finding,
        isElsewhere ? undefined : { file: declaration.file, line: lineOf(finding, declaration) },
      );
    });
}

function requireWithinBaseline(project: Project, loaded: Served): void {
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

/** `readAgent`, for an agent that is about to work: its approvers must be readable, and it must lie within any baseline. */
export function loadAgent(project: Project, name: string, override: string | undefined): LoadedAgent {
  const loaded = readAgent(project, name, override);
  const approvers = approversFileFor(loaded.declaration, project);
  if (approvers !== undefined) readApprovers(approvers);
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

function hashOfTeam(project: Project, model: string | undefined, ...team: Declaration[]): string {
  const agents = team.flatMap((declaration) => ifValid(() => manifestAgent(declaration, project, model)));
  return sealManifest(agents).manifestSha256;
}

const rememberedHashOfTeam = rememberLast((project: Project, model: string | undefined, ...team: Declaration[]) =>
  remembered(`manifest ${JSON.stringify([model, team])}`, () => hashOfTeam(project, model, ...team)),
);

/** The hash that `agentrt manifest generate` would give the team as it is served. Agents that do not load are left out. */
export function manifestHash(project: Project, { declaration, override }: Served): string {
  const { agentsDir } = project;
  const team = agentsIn(agentsDir).flatMap((name) =>
    name === declaration.name ? [declaration] : ifValid(() => readDeclaration(agentsDir, name)),
  );
  const dependsOnOtherFiles =
    approversPath(agentsDir) !== undefined || team.some(({ modules, mcp }) => modules.length > 0 || mcp);
  return (dependsOnOtherFiles ? hashOfTeam : rememberedHashOfTeam)(project, override, ...team);
}

/** As `loadAgent`, for an agent whose model is a coding CLI's affair. */
export function loadDeclaration(project: Project, name: string): { declaration: Declaration; manifestSha256: string } {
  const declaration = readDeclaration(project.agentsDir, name);
  requireWithinBaseline(project, { declaration });
  return { declaration, manifestSha256: manifestHash(project, { declaration }) };
}
