export { autoRuleFor, describeAutoRule, readAutoRules, type AutoRule } from './auto.ts';
export { parseDeclaration, type Declaration, type PermissionName } from './declaration.ts';
export { globSet, type GlobSet } from './glob.ts';
export { escapeGlob, projectGlob } from './glob-syntax.ts';
export { Denial, rulesOf, type Rules } from './rules.ts';
export { didYouMean, readSource } from './source.ts';
