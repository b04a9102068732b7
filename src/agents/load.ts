import { AgentrtError, messageOf } from '../core/index.ts';
import { chooseModel, MODEL_CHOICES, type ModelChoice } from '../models/index.ts';
import type { Declaration } from '../permissions/index.ts';
import type { Project } from '../project/index.ts';
import { readDeclaration } from './team.ts';

/** An agent as this process would serve it. */
export interface LoadedAgent {
  readonly declaration: Declaration;
  readonly model: ModelChoice;
  /** The model that replaces every agent's own in this process, if there is one. */
  readonly override: string | undefined;
}

/**
 * Reads an agent's AGENT.md and chooses its model: `override`, then ASK_MODEL, then its own. `isUnavailable` is true of
 * every error that it throws.
 */
export function readAgent(project: Project, name: string, override: string | undefined): LoadedAgent {
  const declaration = readDeclaration(project.agentsDir, name);
  const settings = [
    ['--model', override],
    ['ASK_MODEL', process.env['ASK_MODEL']],
    [`${declaration.file} line ${declaration.lines.get('model')}`, declaration.model],
  ] as const;
  const [source, setting] = settings.find(([, value]) => value?.trim()) ?? [];
  if (setting === undefined) {
    const ways = `give one with --model, ASK_MODEL or "model:" in ${declaration.file}`;
    // A misspelt "model:" key would show up in these warnings.
    const warnings = declaration.warnings.map((warning) => ` (${warning})`).join('');
    throw new AgentrtError('no_model', `${name} has no model${warnings}; ${ways}: ${MODEL_CHOICES}`);
  }
  try {
    const model = chooseModel(setting, project.root, process.env);
    return { declaration, model, override: source === '--model' || source === 'ASK_MODEL' ? model.name : undefined };
  } catch (error) {
    throw new AgentrtError('invalid_model', `${source}: ${messageOf(error)}`, { cause: error });
  }
}
