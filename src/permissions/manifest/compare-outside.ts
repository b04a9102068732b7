import { comparePrefixes } from '../containment.ts';
import type { Difference } from './finding.ts';
import type { Outside } from './format.ts';

/** `../..` begins with `..`, but lies above it. */
const isBelow = (known: string, folder: string): boolean =>
  `${folder}/`.startsWith(`${known}/`) && !`${folder}/`.startsWith(`${known}/../`);

/** Each way in which an agent reaches further beyond the sandbox than it did. */
export function* outsideDifferences(now: Required<Outside>, before: Outside = {}): Generator<Difference> {
  const { modules = {}, servers = {}, unconfined = [], hostSandbox = [], toolchains = [], tokens = [] } = before;
  const widened = (member: keyof Outside, pattern: string, message: string): Difference => ({
    code: 'agent.outside.widened',
    at: `outside.${member}`,
    pattern,
    message,
  });
  // Nobody can tell from a hash what the code does, so any change of it counts as wider.
  for (const [path, hash] of Object.entries(now.modules)) {
    const what = Object.hasOwn(modules, path) ? `a changed ${path}` : path;
    if (modules[path] !== hash) yield widened('modules', path, `may now run ${what} outside the sandbox`);
  }
  for (const [name, hash] of Object.entries(now.servers)) {
    const how = Object.hasOwn(servers, name) ? ' with another command line or URL' : '';
    if (servers[name] !== hash) yield widened('servers', name, `may now use the MCP server ${name}${how}`);
  }
  for (const { pattern, witness } of comparePrefixes(now.unconfined, unconfined)) {
    yield { ...widened('unconfined', pattern, `may now run "${pattern}" outside the sandbox`), witness };
  }
  for (const { pattern, witness } of comparePrefixes(now.hostSandbox, hostSandbox)) {
    yield {
      ...widened('hostSandbox', pattern, `may now run "${pattern}" under a coding CLI's sandbox alone`),
      witness,
    };
  }
  for (const folder of now.toolchains) {
    if (toolchains.some((known) => isBelow(known, folder))) continue;
    yield widened('toolchains', folder, `may now read ${folder} from its commands`);
  }
  for (const hash of now.tokens.filter((each) => !tokens.includes(each))) {
    yield widened('tokens', hash, `may now sign in with the token whose hash begins ${hash.slice(0, 8)}`);
  }
}
