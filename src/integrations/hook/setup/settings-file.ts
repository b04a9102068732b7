// A host's settings, changed in place so that their layout and comments stay.
import { parse, printParseErrorCode, visit, type JSONPath, type ParseError } from 'jsonc-parser';
import { canonical, isList, isObject } from '../../../core/index.ts';
import { flagsOf, type Group } from './entries.ts';
import { appended, without } from './json-edits.ts';

type Settings = Readonly<Record<string, unknown>>;

function causeOf({ error, offset }: ParseError, json: string): string {
  const isAfterComma = json.slice(0, offset).trimEnd().endsWith(',') && /[}\]]/.test(json.charAt(offset));
  if (isAfterComma) return 'a comma comes before its closing bracket';
  const name = printParseErrorCode(error);
  return name === 'InvalidCommentToken' ? 'it holds a comment' : name.replace(/(?<=.)[A-Z]/g, ' $&').toLowerCase();
}

/** Throws if it is not an object in JSON. Only Gemini CLI takes comments. */
export function parseSettings(text: string, file: string): Settings {
  if (text.trim() === '') return {};
  if (text.includes('\0')) throw new Error(`${file} is not UTF-8 text; save it as UTF-8`);
  const errors: ParseError[] = [];
  const json = text.replace(/^\ufeff/, ' ');
  let settings: unknown;
  try {
    settings = parse(json, errors, { disallowComments: !/gemini/i.test(file) });
  } catch (cause) {
    throw new Error(`${file} is nested too deeply`, { cause });
  }
  const [error] = errors;
  if (error) {
    const line = json.slice(0, error.offset).split('\n').length;
    throw new Error(`${file} line ${line} is not valid JSON (${causeOf(error, json)}); mend it`);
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

/** A host takes the last of two members with one name, and an edit would reach the first. */
function refuseRepeats(json: string, file: string): void {
  const seen = new Set<string>();
  visit(json, {
    onObjectProperty(name, _offset, _length, line, _column, holder) {
      const path = [...holder(), name];
      if (path[0] === 'hooks' && seen.has(JSON.stringify(path)))
        throw new Error(`${file} line ${line + 1}: ${name} is given twice; keep one`);
      seen.add(JSON.stringify(path));
    },
  });
}

/** `text` with these groups as our only ones. With none, it has nothing of ours. */
export function withGroups(text: string, file: string, wanted: ReadonlyMap<string, Group>): string {
  const mark = /^\ufeff/.exec(text)?.[0] ?? '';
  let json = text.slice(mark.length).trim() === '' ? '{}\n' : text.slice(mark.length);
  const at = (path: JSONPath): unknown => valueAt(parseSettings(json, file), path);

  const settings = parseSettings(json, file);
  refuseRepeats(json, file);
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
    json = without(json, path);
  }
  for (const [event, group] of wanted) {
    const groups = at(['hooks', event]);
    if (groups !== undefined && !isList(groups)) throw new Error(`${file}: hooks.${event} must be a list`);
    if (!kept.has(event)) json = appended(json, ['hooks', event], group);
  }
  // No edit may leave the host with a file that it cannot read.
  parseSettings(json, file);
  return mark + json;
}
