// A call of an MCP server that is our own proxy needs no second verdict.
import { basename, dirname, isAbsolute, join } from 'node:path';
import { isList, isObject } from '../../core/index.ts';
import { realPath } from '../../tools/hosted/index.ts';
import { mcpSettings } from './mcp-settings.ts';
import type { Setting } from './setting.ts';
import { valueAt } from './setup/settings-file.ts';
import { Layers } from './setup/switches.ts';

/** Hosts respell the names of servers. */
const folded = (name: string): string => name.toLowerCase().replace(/\W/g, '_');

function startsProxy(entry: unknown, script: string): boolean {
  if (!isObject(entry) || entry['url'] || entry['httpUrl']) return false;
  const { command, args } = entry;
  const isProxy = (word: unknown): boolean =>
    typeof word === 'string' && isAbsolute(word) && realPath(word) === join(dirname(script), 'agentrt-proxy.cjs');
  if (command === 'agentrt-proxy' || isProxy(command)) return true;
  return typeof command === 'string' && basename(command) === 'node' && isList(args) && isProxy(args[0]);
}

/** Whether every entry of the host's that a tool of this server could come from starts the proxy. */
export function isOwnProxy({ host, project, program: [, script] }: Setting, server: string): boolean {
  const root = realPath(project.root);
  const files = mcpSettings(root)[host.name].map((file) => new Layers([file]));
  const entries = files
    .map((file) => file.get().value)
    .flatMap((all) =>
      [['mcpServers'], ['mcp_servers'], ['projects', root, 'mcpServers']].map((path) => valueAt(all, path)),
    )
    .flatMap((servers) => Object.entries(isObject(servers) ? servers : {}))
    .filter(([name]) => `${folded(name)}__`.startsWith(`${folded(server)}__`));
  const areRead = files.every(({ problems }) => problems.length === 0);
  return areRead && entries.length > 0 && entries.every(([, entry]) => startsProxy(entry, script));
}
