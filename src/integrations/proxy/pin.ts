// Finds the tools that differ from their pins, and accepts them.
import { structuredPatch } from 'diff';
import { isMap, isScalar, YAMLMap } from 'yaml';
import { AgentrtError, canonical, messageOf, sanitize, type Effect } from '../../core/index.ts';
import { rewriteFile } from '../../disk/index.ts';
import {
  autoWarnings,
  parseConfig,
  pinOf,
  proposedEffect,
  sensitiveProblem,
  survey,
  type Listing,
  type ToolConfig,
} from '../../mcp/index.ts';
import { editableYaml, readConfigText } from '../../permissions/index.ts';
import { entryFor, usable } from './init.ts';
import { readReviewed, writeReviewed } from './reviewed.ts';

export interface Drift {
  readonly server: string;
  readonly listing: Listing;
  /** Absent for a new tool. */
  readonly pinned: ToolConfig | undefined;
  /** The definition that was pinned, if a copy was kept. */
  readonly before: Listing | undefined;
  /** What accepting sets. A hint can take `read_only` from a pinned tool, but never give it. */
  readonly effect: Effect;
}

/** `unreached` counts the servers that could not be asked. */
export async function findDrift(
  file: string,
  log: (line: string) => void,
): Promise<{ drift: Drift[]; unreached: number }> {
  const reviewed = readReviewed(file);
  const found = await Promise.all(
    parseConfig(readConfigText(file), file).servers.map(async (server) => {
      const surveyed = await survey(server, log).catch((error) => log(messageOf(error)));
      if (!surveyed) return undefined;
      const listed = new Set(surveyed.listings.map(({ name }) => name));
      for (const name of server.tools.keys()) if (!listed.has(name)) log(`${server.name}: ${name} is no longer listed`);
      const shown = surveyed.listings.filter(({ name }) => server.tools.get(name)?.access !== 'hidden');
      return usable(server.name, shown, log).flatMap((listing): Drift[] => {
        const pinned = server.tools.get(listing.name);
        const problem = pinned && sensitiveProblem(pinned, listing);
        if (problem) log(`${server.name}: ${listing.name} is blocked: ${problem}`);
        for (const warning of autoWarnings(server, listing)) log(`${server.name}: ${warning}`);
        if (pinned?.pin === pinOf(listing)) return [];
        const before = reviewed.get(pinned?.pin ?? '');
        const proposed = proposedEffect(listing);
        const isWorse = pinned?.effect === 'read_only' && (!before || proposedEffect(before) !== proposed);
        return [
          { server: server.name, listing, pinned, before, effect: !pinned || isWorse ? proposed : pinned.effect },
        ];
      });
    }),
  );
  return { drift: found.flatMap((drift) => drift ?? []), unreached: found.filter((drift) => !drift).length };
}

/** Every line of a server's own text is indented and marked, so none can pass for ours (G9). */
export function describeDrift({ server, listing, pinned, before, effect }: Drift): string {
  const textOf = (value?: Listing): string =>
    value ? `${JSON.stringify(JSON.parse(canonical(value)), null, 2)}\n` : '';
  const { hunks } = structuredPatch('', '', textOf(before), textOf(listing));
  const effects = pinned && pinned.effect !== effect ? `${pinned.effect} becomes ${effect}` : effect;
  const lines = hunks.flatMap((hunk, index) => [...(index > 0 ? ['…'] : []), ...hunk.lines]);
  return [
    `${pinned ? 'CHANGED' : 'NEW'}  ${server}/${listing.name}  effect: ${effects}`,
    ...lines.map((line) => `  ${sanitize(line)}`),
  ].join('\n');
}

/** The key of `map` as it was typed, in whatever letter case. */
function keyIn(map: YAMLMap, key: string): unknown {
  const typed = (same: (text: string) => boolean): unknown =>
    map.items.find((pair) => isScalar(pair.key) && same(String(pair.key.value)))?.key;
  return typed((text) => text === key) ?? typed((text) => text.toLowerCase() === key) ?? key;
}

function mapAt(map: unknown, path: readonly string[], file: string): YAMLMap {
  if (!isMap(map))
    throw new AgentrtError('invalid_config', `${file} shares tools through a YAML alias; write them out to pin them`);
  const [name, ...rest] = path;
  if (name === undefined) return map;
  const key = keyIn(map, name);
  if ((map.get(key) ?? null) === null) map.set(key, new YAMLMap());
  return mapAt(map.get(key), rest, file);
}

/** Writes the new pins into the config. Its comments and other settings stay. */
export function acceptDrift(file: string, drift: readonly Drift[]): void {
  const document = editableYaml(readConfigText(file));
  for (const { server, listing, pinned, effect } of drift) {
    const tools = mapAt(document.contents, ['servers', server, 'tools'], file);
    if (pinned) {
      const entry = mapAt(tools, [listing.name], file);
      entry.set(keyIn(entry, 'pin'), pinOf(listing));
      if (effect !== pinned.effect) entry.set(keyIn(entry, 'effect'), effect);
    } else {
      tools.flow = false;
      tools.items.push(entryFor(document, listing));
    }
  }
  const text = document.toString({ lineWidth: 0 });
  const pins = new Set(
    parseConfig(text, file).servers.flatMap(({ tools }) => [...tools.values()].map(({ pin }) => pin)),
  );
  const known = new Map([...readReviewed(file), ...drift.map(({ listing }) => [pinOf(listing), listing] as const)]);
  rewriteFile(file, text);
  writeReviewed(
    file,
    [...known].flatMap(([pin, listing]) => (pins.has(pin) ? [listing] : [])),
  );
}
