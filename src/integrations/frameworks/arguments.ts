// A framework parses arguments into live values, which the application can still change after the gate has judged them.
import { canonical, isList, isObject, toJson, type Json } from '../../core/index.ts';

const isPlain = (value: object): boolean => [Object.prototype, null].includes(Object.getPrototypeOf(value) as object);

/**
 * A copy of the `judged` arguments for the tool to run with (G2). Where the parser had made something that JSON cannot
 * hold, such as a Date, that is taken from `parsed`, provided that it still says the same.
 */
export function argumentsToRun(judged: Json, parsed: unknown): unknown {
  if (typeof parsed === 'object' && parsed !== null && !isList(parsed) && !isPlain(parsed)) {
    if (canonical(toJson(parsed, 'args', { useToJson: true })) !== canonical(judged)) {
      throw new Error('the arguments were changed after the gate had judged them, so the call was not run');
    }
    return parsed instanceof Date ? new Date(parsed) : parsed;
  }
  const inParsed = (key: string | number): unknown =>
    typeof parsed === 'object' && parsed !== null && Object.hasOwn(parsed, key)
      ? parsed[key as keyof object]
      : undefined;
  if (isList(judged)) return judged.map((item, index) => argumentsToRun(item, inParsed(index)));
  if (!isObject(judged)) return judged;
  return Object.fromEntries(Object.entries(judged).map(([key, item]) => [key, argumentsToRun(item, inParsed(key))]));
}
