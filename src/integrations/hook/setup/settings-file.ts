// A host's settings, changed in place so that their layout and comments stay.
import { applyEdits, modify, parse, printParseErrorCode, type JSONPath, type ParseError } from 'jsonc-parser';
import { canonical, isList, isObject } from '../../../core/index.ts';
import { flagsOf, type Group } from './entries.ts';

type Settings = Readonly<Record<string, unknown>>;

/** Throws if it is not an object in JSON. Only Gemini CLI takes comments. */
export function parseSettings(text: string, file: string): Settings {
  if (text.trim() === '') return {};
  const errors: ParseError[] = [];
  const json = text.replace(/^\ufeff/, ' ');
  const settings: unknown = parse(json, errors, { disallowComments: !/gemini/i.test(file) });
  const [error] = errors;
  if (error) {
    const line = json.slice(0, error.offset).split('\n').length;
    throw new Error(`${file} line ${line} is not valid JSON (${printParseErrorCode(error.error)}); mend it`);
  }
  if (!isObject(settings)) throw new Error(`${file} must hold a JSON object`);
  return settings;
}

export const valueAt = (settings: unknown, path: readonly (string | number)[]): unknown =>
  path.reduce<unknown>(
    (value, key) => (isObject(value) || isList(value) ? (value as Settings)[key] : undefined),
    settings,
  );

export interface Placed {
  readonly event: string;
  readonly group: number;
  readonly index: number;
  readonly handler: unknown;
}

/** Each handler of ours. */
export function ourHandlers({ hooks }: Settings): Placed[] {
  const itemsOf = (list: unknown): readonly unknown[] => (isList(list) ? list : []);
  return Object.entries(isObject(hooks) ? hooks : {}).flatMap(([event, groups]) =>
    itemsOf(groups).flatMap((each, group) =>
      itemsOf(valueAt(each, ['hooks'])).flatMap((handler, index) =>
        flagsOf(handler) ? [{ event, group, index, handler }] : [],
      ),
    ),
  );
}

export const isAsWanted = (settings: Settings, { event, group }: Placed, wanted: ReadonlyMap<string, Group>): boolean =>
  canonical(valueAt(settings, ['hooks', event, group])) === canonical(wanted.get(event) ?? null);

/** `text` with these groups as our only ones. With none, it has nothing of ours. */
export function withGroups(text: string, file: string, wanted: ReadonlyMap<string, Group>): string {
  const mark = /^\ufeff/.exec(text)?.[0] ?? '';
  let json = text.slice(mark.length).trim() === '' ? '{}\n' : text.slice(mark.length);
  const indent = /^[ \t]+(?=")/m.exec(json)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length };
  const at = (path: JSONPath): unknown => valueAt(parseSettings(json, file), path);
  const set = (path: JSONPath, value: unknown): void =>
    void (json = applyEdits(json, modify(json, path, value, { formattingOptions })));

  const settings = parseSettings(json, file);
  if (settings['hooks'] !== undefined && !isObject(settings['hooks']))
    throw new Error(`${file}: hooks must be an object`);
  const kept = new Set<string>();
  for (const placed of ourHandlers(settings).reverse()) {
    const { event, group, index } = placed;
    if (!kept.has(event) && isAsWanted(settings, placed, wanted)) {
      kept.add(event);
      continue;
    }
    // The handler goes, and with it whatever held nothing else.
    let path: JSONPath = ['hooks', event, group, 'hooks', index];
    for (const [holder, length] of [
      [4, 3],
      [2, 2],
      [1, 1],
    ] as const) {
      if (Object.keys(at(path.slice(0, holder)) ?? {}).length > 1) break;
      path = path.slice(0, length);
    }
    set(path, undefined);
  }
  for (const [event, group] of wanted) {
    const groups = at(['hooks', event]);
    if (groups !== undefined && !isList(groups)) throw new Error(`${file}: hooks.${event} must be a list`);
    if (!kept.has(event)) set(['hooks', event, -1], group);
  }
  // No edit may leave the host with a file that it cannot read.
  parseSettings(json, file);
  return mark + json;
}
