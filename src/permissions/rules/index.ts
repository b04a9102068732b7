export { chargesOf, describeCap, fromUnits } from './caps.ts';
export {
  certainlyMeets,
  describeCondition,
  isBounds,
  mismatchOf,
  readCondition,
  valuesAt,
  subjectsOf,
  type Found,
} from './condition.ts';
export { decideByRules, describeRule, judgeByRules, type RuledCall } from './judge.ts';
export { capsFrom, type CapOptions, type RulesOptions, type When } from './options.ts';
export { rulesBehind, rulesPolicy } from './policy.ts';
export { literalPattern, placeOf, proposeRule, ruleText } from './propose.ts';
export {
  joinRules,
  listRules,
  mapRules,
  NO_RULES,
  parseDuration,
  RULE_KEYS,
  rulesFor,
  type Cap,
  type RuleSet,
} from './read.ts';
export { fieldFrom } from '../source.ts';
export { explained, type Explanation } from './explain.ts';
export { parseWhen } from './typed-when.ts';
