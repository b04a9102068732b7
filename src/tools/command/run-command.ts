import { commandLine, Denial } from '../../permissions/index.ts';
import { objectSchema, type Builtin, type ToolboxOptions } from '../builtin.ts';
import { judgeConfined, runAsGranted } from './confined.ts';
import { reachOf } from './reach.ts';
import { keepingOutput } from './read-output.ts';
import { judgeUnconfined } from './unconfined.ts';

export const runCommand: Builtin<{ argv: readonly string[]; timeout_seconds: number }> = {
  name: 'run_command',
  description:
    'Run a program in the project root, and get its exit code and output. There is no shell: give each word as one item, and no pipes, wildcards or variables.',
  input: objectSchema(
    { argv: { type: 'array', minItems: 1, maxItems: 1000, items: { type: 'string', maxLength: 100_000 } } },
    { timeout_seconds: { type: 'integer', minimum: 1, maximum: 1800, default: 300 } },
  ),
  effect: 'local_mutation',
  risk: 'high',
  uses: ['exec'],
  authority: (permissions) => (permissions.exec.length + permissions.unconfined.length > 0 ? reachOf(permissions) : {}),
  judge({ argv }, scope) {
    const { root, rules } = scope;
    if (argv.some((word) => word.includes('\0'))) throw new Denial('an argument cannot hold a NUL character');
    const unconfinedBy = rules.unconfined(argv);
    if (unconfinedBy) return judgeUnconfined(argv, unconfinedBy, root);
    return judgeConfined({ what: { argv }, summary: `run ${commandLine(argv)}`, rule: rules.exec(argv) }, scope);
  },
  async execute({ argv, timeout_seconds: seconds }, scope, context) {
    const command = { argv, timeoutMs: seconds * 1000, signal: context.signal };
    return keepingOutput(await runAsGranted(command, scope, context.capability), scope, context);
  },
};

/** What `ask doctor` should say of an agent's commands. */
export async function commandWarnings(options: ToolboxOptions): Promise<string[]> {
  if (!options.declaration.tools.includes('run_command')) return [];
  return (await import('./diagnosis.ts')).diagnoseCommands(options);
}
