// The narrowest rule that is of use for calls like a given one.
import { posix } from 'node:path';
import { isList, type Condition, type Json, type JsonObject } from '../../core/index.ts';
import { escapeGlob } from '../glob-syntax.ts';
import { commandLine } from '../patterns.ts';
import { yaml } from '../yaml.ts';
import { certainlyMeets, exactly, subjectsOf, type Found } from './condition.ts';

const MAX_FOLDERS = 20;
const MAX_RULE_CHARACTERS = 2000;

/** The words before the first option. A program alone, such as `sh` or `node`, could do anything, so then all of them. */
function commandPrefix(argv: readonly string[]): string {
  const optionAt = argv.findIndex((word) => word.startsWith('-'));
  return commandLine(optionAt > 1 ? argv.slice(0, optionAt) : argv);
}

const isKnownCommand = (argv: Json | undefined): argv is readonly string[] =>
  isList(argv) && argv.length > 0 && argv.every((word) => typeof word === 'string');

/** A file's folder. One at the top stands for itself, since its folder is everything. */
function folderGlob(path: string): string {
  const folder = posix.dirname(path);
  return folder === '.' || folder === '/' ? escapeGlob(path) : `${escapeGlob(folder)}/**`;
}

/** This command prefix, or this folder. Undefined for a call that has neither. */
export function placeOf(args: JsonObject, found: Found): Condition | undefined {
  const { path } = args;
  const subjects = subjectsOf(args, found);
  const commands = subjects.map(({ argv }) => argv);
  if (commands.every(isKnownCommand)) return { argv: [...new Set(commands.map(commandPrefix))].sort() };
  const files = found.paths ?? (typeof path === 'string' ? [path] : []);
  // A path such as `../x` or `.env` is in no folder that a wildcard covers.
  if (files.length === 0 || !subjects.every((subject) => certainlyMeets({ path: ['**', '/**'] }, subject)))
    return undefined;
  const folders = [...new Set(files.map(folderGlob))].sort();
  return folders.length <= MAX_FOLDERS && folders.every(({ length }) => length < 1000) ? { path: folders } : undefined;
}

/** The call's place, or else these very arguments and no others. Undefined if that is too long to be read as a rule. */
export function proposeRule(
  args: JsonObject,
  found: Found,
): { when: Condition; noOtherArguments: boolean } | undefined {
  const place = placeOf(args, found);
  const when = place ?? Object.fromEntries(Object.entries(args).map(([name, value]) => [name, exactly(value)]));
  return JSON.stringify(when).length <= MAX_RULE_CHARACTERS ? { when, noOtherArguments: !place } : undefined;
}

/** The pattern that matches this short text or boolean alone, if there is one. */
export function literalPattern(value: Json | undefined): string | undefined {
  const isPlain =
    typeof value === 'boolean' || (typeof value === 'string' && value.length <= 100 && value === value.trim());
  return isPlain && certainlyMeets({ value: ['**', '/**'] }, { value }) ? escapeGlob(String(value)) : undefined;
}

/** A rule as one line of YAML. */
export function ruleText(tool: string, when: Condition): string {
  const rule = { tool, ...(Object.keys(when).length > 0 && { when }) };
  return yaml().stringify(rule, { collectionStyle: 'flow', lineWidth: 0 }).trim();
}
