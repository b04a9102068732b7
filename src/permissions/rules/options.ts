// Rules as a program gives them: the same language, as objects.
import type { Json, Quorum } from '../../core/index.ts';
import { fieldFrom, keyed } from '../source.ts';
import { readCaps, readRuleSet, RULE_KEYS, type Cap, type RuleSet } from './read.ts';

type Pattern = string | number | boolean;

/** For each argument: patterns of which one must match, bounds, or its exact value. */
export type When = Readonly<
  Record<
    string,
    | Pattern
    | readonly Pattern[]
    | Readonly<Partial<Record<'min' | 'max' | 'above' | 'below', number>>>
    | { readonly is: Json }
  >
>;

export interface RuleOptions {
  readonly tool: string | readonly string[];
  /** Left out, the rule is about every call of its tool. */
  readonly when?: When;
}

export interface ReviewOptions extends RuleOptions {
  readonly quorum?: number | Partial<Omit<Quorum, 'also'>>;
  /** False keeps standing grants away from these calls. */
  readonly grantable?: boolean;
}

/** A tool's name alone is a rule about all its calls. */
export interface RulesOptions {
  readonly deny?: readonly (string | RuleOptions)[];
  readonly review?: readonly (string | ReviewOptions)[];
  readonly auto?: readonly (string | RuleOptions)[];
}

export interface CapOptions extends RuleOptions {
  readonly tool: string;
  /** The argument to add up. Without it, calls are counted. */
  readonly sum?: string;
  /** Each value of this argument has a total of its own. */
  readonly by?: string;
  readonly max: number;
  /** The length of the window, which slides: `30m`, `24h`, `7d`. */
  readonly per: string;
}

/** Throws `invalid_argument`. */
export function rulesFrom(options: RulesOptions & { readonly caps?: readonly CapOptions[] }): RuleSet {
  return readRuleSet(keyed(fieldFrom(options), RULE_KEYS));
}

/** Throws `invalid_argument`. */
export function capsFrom(caps: readonly CapOptions[] | undefined): Cap[] {
  return readCaps(keyed(fieldFrom({ caps }), ['caps']).caps);
}
