// Commands that `permissions.unconfined` names. They run outside the sandbox, as the user would run them.
import { readFileSync } from 'node:fs';
import { delimiter, relative } from 'node:path';
import { clip, sha256, type PolicyDecision } from '../../core/index.ts';
import { isWithin } from '../../disk/index.ts';
import { commandLine, Denial } from '../../permissions/index.ts';
import type { Scope } from '../builtin.ts';
import { realPath } from '../files/real-path.ts';
import { finishInterruptedChecks } from './checks.ts';
import { commandPath, programsNamed, realPathOutside } from './paths.ts';
import { runDirectly, withWarnings, type Command, type CommandResult } from './process.ts';

/** The folders of PATH that no agent can put a program in. */
const pathOutside = (root: string): string[] => commandPath().filter((folder) => realPathOutside(root, folder));

/** The file that `name` runs. A bare name never means one in the project, not even through a link. */
function programFor(root: string, name: string, cwd: string): string {
  const isPath = name.includes('/');
  const program = programsNamed(name, cwd, pathOutside(root)).find((file) => isPath || realPathOutside(root, file));
  if (program) return program;
  throw new Denial(
    `${clip(name, 200)} ${isPath ? 'is not a program that can be run' : 'is not on PATH outside the project'}`,
  );
}

export interface CommandVerdict extends PolicyDecision {
  readonly capability: object;
  readonly presentation: { readonly summary: string; readonly warnings?: readonly string[] };
}

/** The approval is bound to the program's place and, if it is a file of the project, to its content. */
export function judgeUnconfined(
  argv: readonly string[],
  rule: string,
  projectRoot: string,
  cwd?: string,
): CommandVerdict {
  const root = realPath(projectRoot);
  const program = programFor(root, argv[0] ?? '', cwd ?? root);
  const real = realPath(program);
  const warnings = [
    `${program} runs outside the sandbox, as you, with all your files, variables and network; so does whatever it starts, such as a hook or script that the agent has changed`,
  ];
  const isOwn = isWithin(root, real);
  if (isOwn) warnings.push(`${relative(root, real)} is a file of the project; read it before you approve`);
  return {
    outcome: 'require_approval',
    reason: `${rule} permits it outside the sandbox, which always needs approval`,
    kind: 'command',
    capability: {
      argv,
      sandboxed: false,
      unconfined: true,
      program: real,
      ...(isOwn && { sha256: sha256(readFileSync(real, 'latin1')) }),
    },
    presentation: { summary: `run outside the sandbox: ${commandLine(argv)}`, warnings },
  };
}

export async function runUnconfined(scope: Scope, command: Command): Promise<CommandResult> {
  const root = realPath(scope.root);
  // Git would obey a repository that an interrupted command left.
  const recovered = await finishInterruptedChecks(root);
  const [name = '', ...args] = command.argv;
  const { cwd = root } = command;
  const env = { ...process.env, PWD: cwd, PATH: pathOutside(root).join(delimiter) };
  return withWarnings(
    await runDirectly({ ...command, argv: [programFor(root, name, cwd), ...args] }, root, env),
    recovered,
  );
}
