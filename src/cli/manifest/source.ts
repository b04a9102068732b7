import { dirname, relative, sep } from 'node:path';
import { misnamedWarnings, readTeam } from '../../agents/index.ts';
import { messageOf, sanitize } from '../../core/index.ts';
import { readApprovers } from '../../permissions/approvers/index.ts';
import {
  lineOf,
  manifestOfEntrypoint,
  readManifest,
  sealManifest,
  type Declaration,
  type Finding,
  type ForeignManifest,
  type Location,
  type Manifest,
} from '../../permissions/index.ts';
import { locateProject, type Project } from '../../project/index.ts';
import { approversFileFor, manifestAgent } from '../../tools/index.ts';
import { notify, UsageError, type Flags } from '../shared/index.ts';

export const SOURCE_FLAGS = { agents: 'text', model: 'text', entrypoint: 'text', proxy: 'text', gate: 'text' } as const;
export const CANNOT_LOAD = 3;

export interface Source {
  readonly manifest: Manifest | ForeignManifest;
  /** The declarations, if it comes from a folder of agents. */
  readonly team: readonly Declaration[];
  /** Where to look for a finding's cause. */
  readonly locate: (finding: Finding) => Location;
}

export function projectOf({ agents }: { agents?: string }): Project {
  return locateProject({ ...process.env, ...(agents !== undefined && { AGENTS_DIR: agents }) });
}

export const shown = (path: string): string => relative('.', path).replaceAll(sep, '/');

export function warn(warnings: readonly string[]): void {
  for (const warning of warnings) notify(`warning: ${sanitize(warning)}`);
}

/** The line of the person whom a finding about approvers names. */
function placeInApprovers({ code, pattern = '' }: Finding, file: string | undefined): Location | undefined {
  if (code !== 'agent.approvers.widened' || file === undefined) return undefined;
  return { file: shown(file), line: readApprovers(file).get(pattern)?.line ?? 1 };
}

function fromAgents(project: Project, model: string | undefined): Source {
  const { agentsDir } = project;
  const team = readTeam(agentsDir);
  const byName = new Map(team.map((declaration) => [declaration.name, declaration]));
  warn([...misnamedWarnings(agentsDir), ...team.flatMap(({ warnings }) => warnings)]);
  return {
    team,
    manifest: sealManifest(team.map((declaration) => manifestAgent(declaration, project, model))),
    locate(finding) {
      const declaration = byName.get(finding.agent ?? '');
      if (!declaration) return { file: shown(agentsDir), line: 1 };
      const inApprovers = placeInApprovers(finding, approversFileFor(declaration, project));
      return (
        inApprovers ?? { file: shown(`${dirname(agentsDir)}/${declaration.file}`), line: lineOf(finding, declaration) }
      );
    },
  };
}

async function fromProxy(file: string): Promise<Source> {
  const { lineInConfig, loadConfig, manifestOfConfig } = await import('../../integrations/proxy/index.ts');
  const config = loadConfig(file);
  return {
    team: [],
    manifest: manifestOfConfig(config),
    locate: (finding) =>
      placeInApprovers(finding, config.approvers) ?? { file: shown(file), line: lineInConfig(config, finding) },
  };
}

async function fromGate(file: string): Promise<Source> {
  const { lineInGateConfig, loadGateConfig, manifestOfGate } = await import('../../service/index.ts');
  const config = loadGateConfig(file);
  return {
    team: [],
    manifest: manifestOfGate(config),
    locate: (finding) =>
      placeInApprovers(finding, config.approvers) ?? { file: shown(file), line: lineInGateConfig(config, finding) },
  };
}

/**
 * Loads a user's module for its manifest. It may print, throw, exit or leave timers running, and none of that may
 * corrupt our output or exit code.
 */
async function fromEntrypoint(path: string): Promise<Source['manifest']> {
  const endedEarly = (): void => {
    notify(
      `error: ${sanitize(path)} ended the process while loading; export the agents from a module that only defines them`,
    );
    process.exitCode = CANNOT_LOAD;
  };
  // Node would exit with 1, and that code means "wider than the baseline" here.
  process.once('uncaughtException', (error) => {
    process.off('exit', endedEarly);
    notify(sanitize(`error: ${path} threw an error that nothing caught: ${messageOf(error)}`));
    process.exit(CANNOT_LOAD);
  });
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  process.once('exit', endedEarly);
  try {
    const manifest = await manifestOfEntrypoint(path);
    // Let Node report any unhandled rejection from the module before we print a result.
    await new Promise((resolve) => setImmediate(resolve));
    return manifest;
  } finally {
    process.off('exit', endedEarly);
    process.stdout.write = write;
    setInterval(
      () => process.stdout.writableLength === 0 && process.exitCode !== undefined && process.exit(),
      100,
    ).unref();
  }
}

/** Checks the flags that name the current manifest, and gives the function that loads it. */
export function sourceOf(flags: Flags<typeof SOURCE_FLAGS> & { current?: string }): () => Promise<Source> {
  const given = (['agents', 'entrypoint', 'proxy', 'gate', 'current'] as const).filter(
    (name) => flags[name] !== undefined,
  );
  if (given.length > 1) throw new UsageError(`give only one of --${given.join(' and --')}`);
  const file = flags.entrypoint ?? flags.proxy ?? flags.gate ?? flags.current;
  if (file === undefined) return async () => fromAgents(projectOf(flags), flags.model);
  if (flags.model !== undefined) throw new UsageError('--model goes only with a folder of agents');
  if (flags.proxy !== undefined) return () => fromProxy(file);
  if (flags.gate !== undefined) return () => fromGate(file);
  return async () => ({
    team: [],
    manifest: flags.entrypoint === undefined ? readManifest(file) : await fromEntrypoint(file),
    locate: () => ({ file: shown(file), line: 1 }),
  });
}
