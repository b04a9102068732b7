import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { folderWarnings, quorumWarnings, readDeclaration } from '../../agents/index.ts';
import {
  AgentrtError,
  codeOf,
  isObject,
  messageOf,
  sanitize,
  sanitizeLines,
  shellWord,
  toJson,
  type Json,
} from '../../core/index.ts';
import { findingLine, readManifest, renderManifest, sarifOf, verifyManifest } from '../../permissions/index.ts';
import type { Explanation } from '../../permissions/rules/index.ts';
import { baselinePath, type Project } from '../../project/index.ts';
import { explainCall } from '../../tools/index.ts';
import {
  answeredAbout,
  notify,
  notOneOf,
  parseArguments,
  print,
  printJson,
  UsageError,
  type Flags,
  type FlagSpec,
} from '../shared/index.ts';
import { HELP } from './help.ts';
import { CANNOT_LOAD, projectOf, shown, SOURCE_FLAGS, sourceOf, warn } from './source.ts';

const OUTPUT_FLAGS = { format: 'text', out: 'text' } as const;

type Command = (argv: string[]) => Promise<number>;

function command<const Spec extends FlagSpec>(
  spec: Spec,
  [least, most, wanted]: readonly [least: number, most: number, wanted: string],
  run: (flags: Flags<Spec>, words: string[]) => Promise<number>,
): Command {
  return async (argv) => {
    const { flags, words } = parseArguments(argv, spec, { once: true });
    if (answeredAbout(flags, HELP)) return 0;
    if (words.length < least || words.length > most) throw new UsageError(wanted);
    const empty = Object.entries(flags).find(([, value]) => value === '');
    if (empty) throw new UsageError(`--${empty[0]} needs a value`);
    return run(flags, words);
  };
}

/** Checks the output flags, and gives the function that prints or writes a manifest. */
function writerOf({ out, format: typed }: Flags<typeof OUTPUT_FLAGS>): (manifest: object) => number {
  const format = typed?.toLowerCase() ?? (/\.ya?ml$/i.test(out ?? '') ? 'yaml' : 'json');
  if (format !== 'json' && format !== 'yaml') throw new UsageError(`--format is json or yaml, not "${typed}"`);
  return (manifest) => {
    const text = renderManifest(manifest, format);
    if (out === undefined || out === '-') {
      process.stdout.write(process.stdout.isTTY ? sanitizeLines(text) : text);
      return 0;
    }
    try {
      mkdirSync(dirname(out), { recursive: true });
      writeFileSync(out, text);
    } catch (error) {
      const problem = codeOf(error) === 'EISDIR' ? 'it is a folder; name a file' : messageOf(error);
      throw new AgentrtError('unwritable', `cannot write ${out}: ${problem}`, { cause: error });
    }
    notify(sanitize(`wrote ${out}`));
    return 0;
  };
}

const generate = command(
  { ...SOURCE_FLAGS, ...OUTPUT_FLAGS },
  [0, 0, 'generate takes only flags, such as --agents DIR'],
  async (flags) => {
    const write = writerOf(flags);
    const { manifest, team } = await sourceOf(flags)();
    const project = projectOf(flags);
    warn(team.flatMap((each) => [...folderWarnings(each, project.root), ...quorumWarnings(each, project)]));
    return write(manifest);
  },
);

const inspect = command(OUTPUT_FLAGS, [1, 1, 'inspect takes one manifest file'], async (flags, [file = '']) =>
  writerOf(flags)(readManifest(file)),
);

const VERIFY_FLAGS = { ...SOURCE_FLAGS, baseline: 'text', current: 'text', json: 'switch', sarif: 'switch' } as const;

/** The command that makes the current manifest the baseline. */
function acceptance(flags: Flags<typeof VERIFY_FLAGS>, baseline: string): string {
  const names = Object.keys(SOURCE_FLAGS) as (keyof typeof SOURCE_FLAGS)[];
  const source = names.flatMap((name) => (flags[name] ? [`--${name}`, flags[name]] : []));
  const words = flags.current
    ? ['cp', flags.current, baseline]
    : ['agentrt', 'manifest', 'generate', ...source, '--out', baseline];
  return words.map(shellWord).join(' ');
}

const verify = command(
  VERIFY_FLAGS,
  [0, 0, 'verify takes only flags, and prints its report on stdout'],
  async (flags) => {
    if (flags.json && flags.sarif) throw new UsageError('give only one of --json and --sarif');
    const load = sourceOf(flags);
    const isTeam = (flags.entrypoint ?? flags.proxy ?? flags.gate ?? flags.current) === undefined;
    if (flags.baseline === undefined && !isTeam) throw new UsageError('name the baseline with --baseline FILE');
    const file = flags.baseline ?? shown(baselinePath(projectOf(flags).agentsDir));
    if (flags.baseline === undefined && !existsSync(file)) {
      throw new UsageError(`name the baseline with --baseline FILE, or make one with: ${acceptance(flags, file)}`);
    }
    if (file === '-' && flags.current === '-') throw new UsageError('only one of the two manifests can be on stdin');
    const baseline = readManifest(file);
    const { manifest, locate } = await load();
    const { ok, findings } = verifyManifest(manifest, baseline);

    if (flags.sarif) {
      printJson(sarifOf(findings, locate));
    } else if (flags.json) {
      const hashes = {
        manifest_sha256: manifest.manifestSha256 ?? null,
        baseline_sha256: baseline.manifestSha256 ?? null,
      };
      printJson({ ok, ...hashes, findings: findings.map((finding) => ({ ...finding, ...locate(finding) })) });
    } else {
      for (const finding of findings)
        print(
          findingLine(finding, (isTeam || flags.proxy || flags.gate) && finding.agent ? locate(finding) : undefined),
        );
      if (ok) print('ok: nothing is wider than the baseline');
    }
    if (ok) return 0;
    const isPiped = file === '-' || flags.current === '-';
    const wayOut = isPiped ? '' : `; if that is meant, accept it with: ${acceptance(flags, file)}`;
    notify(sanitize(`wider than the baseline${wayOut}`));
    return 1;
  },
);

function argumentsOf(text: string): Json {
  try {
    return toJson(JSON.parse(text), 'args');
  } catch (error) {
    throw new UsageError(`the arguments must be JSON, such as '{"path": "README.md"}' (${messageOf(error)})`);
  }
}

function explainForAgent(project: Project, agent: string, tool: string, args: Json): Promise<Explanation> {
  const declaration = readDeclaration(project.agentsDir, agent);
  warn([...declaration.warnings, ...folderWarnings(declaration, project.root)]);
  return explainCall({ declaration, ...project }, tool, args);
}

async function explainForProxy(file: string, server: string, tool: string, args: Json): Promise<Explanation> {
  if (!isObject(args)) throw new UsageError('the arguments must be a JSON object');
  const { explainInConfig, loadConfig } = await import('../../integrations/proxy/index.ts');
  return explainInConfig(loadConfig(file), server, tool, args);
}

async function explainForGate(file: string, client: string, tool: string, args: Json): Promise<Explanation> {
  if (!isObject(args)) throw new UsageError('the arguments must be a JSON object');
  const { explainInGateConfig, loadGateConfig } = await import('../../service/index.ts');
  return explainInGateConfig(loadGateConfig(file), client, tool, args);
}

const explain = command(
  { agents: 'text', proxy: 'text', gate: 'text', json: 'switch' },
  [
    2,
    3,
    `explain takes an agent, a tool and its arguments, as in: explain architect read_file '{"path": "README.md"}'`,
  ],
  async (flags, [agent = '', tool = '', text = '{}']) => {
    const args = argumentsOf(text);
    const given = (['agents', 'proxy', 'gate'] as const).filter((name) => flags[name]);
    if (given.length > 1) throw new UsageError(`give only one of --${given.join(' and --')}`);
    const verdict = await (flags.proxy
      ? explainForProxy(flags.proxy, agent, tool, args)
      : flags.gate
        ? explainForGate(flags.gate, agent, tool, args)
        : explainForAgent(projectOf(flags), agent, tool, args));
    if (flags.json) {
      printJson(verdict);
      return 0;
    }
    print(`verdict  ${verdict.outcome}\nrule     ${sanitize(verdict.reason ?? '')}`);
    for (const cap of verdict.caps ?? []) print(`cap      ${sanitize(cap)}`);
    const warnings = isObject(verdict.presentation) ? verdict.presentation['warnings'] : undefined;
    for (const warning of [warnings ?? []].flat()) print(`warning  ${sanitize(messageOf(warning))}`);
    return 0;
  },
);

const COMMANDS = new Map(Object.entries({ generate, inspect, verify, explain }));

export async function main(argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, {}, { stopAtWord: true });
  const [name, ...rest] = words;
  if (answeredAbout(name === 'version' ? { version: true } : flags, HELP, words)) return 0;
  const found = COMMANDS.get(name ?? '');
  if (found) return found(rest);
  throw notOneOf([...COMMANDS.keys()], name);
}

export function exitCodeFor(error: unknown): number {
  return error instanceof UsageError ? 2 : CANNOT_LOAD;
}
