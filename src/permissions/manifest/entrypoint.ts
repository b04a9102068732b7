import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { AgentrtError, isList, isObject, messageOf } from '../../core/index.ts';
import { createManifest, type ManifestSubject } from './create.ts';
import type { Manifest } from './format.ts';
import { checkManifest, type ForeignManifest } from './parse.ts';

/** The agents in a value: one agent, a list of them, or an object of them by name. */
function subjectsIn(value: unknown, name: string): unknown[] {
  if (isList(value)) return [...value];
  if (!isObject(value)) return [];
  if (isList(value['tools'])) return [{ name, ...value }];
  return Object.entries(value).map(([key, agent]) => (isObject(agent) ? { name: key, ...agent } : agent));
}

async function exportedBy(path: string): Promise<unknown> {
  const module = (await import(pathToFileURL(resolve(path)).href)) as Record<string, unknown>;
  // What a CommonJS module exports arrives as its default.
  const exports = isObject(module['default']) ? { ...module['default'], ...module } : module;
  const { permissionManifest, agents, tools } = exports;
  if (typeof permissionManifest === 'function') return (permissionManifest as () => unknown)();
  if (agents !== undefined) return agents;
  if (isList(tools)) return exports;
  if (isList(module['default'])) return module['default'];
  return Object.fromEntries(Object.entries(exports).filter(([, value]) => isObject(value) && isList(value['tools'])));
}

/** Imports a module, and so runs it, for the manifest of what it exports. Throws `invalid_entrypoint`. */
export async function manifestOfEntrypoint(path: string): Promise<Manifest | ForeignManifest> {
  let exported: unknown;
  try {
    exported = await exportedBy(path);
  } catch (error) {
    const problem = messageOf(error).replace(/ imported from .*/s, '');
    throw new AgentrtError('invalid_entrypoint', `cannot load ${path}: ${problem}`, { cause: error });
  }
  if (isObject(exported) && 'manifestSha256' in exported) return checkManifest(exported, `what ${path} exports`);
  const subjects = subjectsIn(exported, 'default');
  if (subjects.length === 0 || !subjects.every(isObject)) {
    const wanted = 'export `agents`, a list of { name, tools }, or a function permissionManifest()';
    throw new AgentrtError('invalid_entrypoint', `${path} exports no agents; ${wanted}`);
  }
  return createManifest(subjects as unknown as ManifestSubject[]);
}
