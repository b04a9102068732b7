import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { AgentrtError, isList, isObject, messageOf } from '../../core/index.ts';
import { createManifest, type ManifestSubject } from './create.ts';
import type { Manifest } from './format.ts';
import { checkManifest, type ForeignManifest } from './parse.ts';

/** The agents in a value: one agent, a list of them, or an object of them by name. */
function subjectsIn(value: unknown, name: string): unknown[] {
  if (isList(value)) return [...value];
  if (value instanceof Map) return subjectsIn(Object.fromEntries(value), name);
  if (!isObject(value)) return [];
  if (isList(value['tools'])) return [{ name, ...value }];
  return Object.entries(value).map(([key, agent]) => (isObject(agent) ? { name: key, ...agent } : agent));
}

async function exportedBy(path: string): Promise<unknown> {
  const module = (await import(pathToFileURL(resolve(path)).href)) as Record<string, unknown>;
  // What a CommonJS module exports arrives as its default.
  const exports = isObject(module['default']) ? { ...module['default'], ...module } : module;
  const { permissionManifest, agents } = exports;
  if (typeof permissionManifest === 'function') return (permissionManifest as () => unknown)();
  if (agents !== undefined) return agents;
  if (isList(module['default'])) return module['default'];
  // Every export that looks like an agent counts, once, since one that was left out would never be reviewed.
  const found = new Map<object, string>();
  for (const [name, value] of Object.entries(exports)) {
    if (isObject(value) && 'tools' in value && (found.get(value) ?? 'default') === 'default') found.set(value, name);
  }
  if (found.size === 0 && 'tools' in exports) return exports;
  return [...found].map(([agent, name]) => ({ name, ...agent }));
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
    const problem = subjects.length === 0 ? 'no agents' : 'something else among its agents';
    const wanted = 'export `agents`, a list of { name, tools }, or a function permissionManifest()';
    throw new AgentrtError('invalid_entrypoint', `${path} exports ${problem}; ${wanted}`);
  }
  return createManifest(subjects as unknown as ManifestSubject[]);
}
