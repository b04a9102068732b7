// Reads `deny`, `review`, `auto` and `caps`, wherever they are written.
import { checkQuorum, type Condition, type Quorum } from '../../core/index.ts';
import { checked, keyed, namesOf, numberOf, textOf, type Field } from '../source.ts';
import { readCondition } from './condition.ts';

export const RULE_KEYS = ['deny', 'review', 'auto', 'caps'] as const;
export type RuleKey = (typeof RULE_KEYS)[number];

const MAX_RULES = 1000;

export interface Rule {
  readonly tool: string;
  readonly when: Condition;
  readonly line: number;
}

export interface ReviewRule extends Rule {
  readonly quorum?: Quorum;
  /** No standing grant covers a call that comes under it. */
  readonly grantable?: false;
}

export interface Cap extends Rule {
  /** The argument to add up. Without it, calls are counted. */
  readonly sum?: string;
  /** Each value of this argument has a total of its own. */
  readonly by?: string;
  readonly max: number;
  readonly perMs: number;
}

export interface RuleSet {
  readonly deny: readonly Rule[];
  readonly review: readonly ReviewRule[];
  readonly auto: readonly Rule[];
  readonly caps: readonly Cap[];
}

export const NO_RULES: RuleSet = { deny: [], review: [], auto: [], caps: [] };

const UNITS = [
  ['d', 86_400_000, /^(d|days?)$/],
  ['h', 3_600_000, /^(h|hrs?|hours?)$/],
  ['m', 60_000, /^(m|mins?|minutes?)$/],
  ['s', 1000, /^(s|secs?|seconds?)$/],
  ['ms', 1, /^ms$/],
  ['w', 7 * 86_400_000, /^(w|weeks?)$/],
] as const;
const MAX_DURATION_MS = 366 * 86_400_000;

/** A length of time such as `24h`, `7 days` or `hour`. Throws if it is anything else, or is over a year. */
export function parseDuration(typed: string): number {
  const [, count = '1', unit = ''] = /^(\d+(?:\.\d+)?)? *([a-z]+)$/i.exec(typed.trim()) ?? [];
  // 1M could be a minute or a month.
  const unitMs = unit === 'M' ? undefined : UNITS.find(([, , spellings]) => spellings.test(unit.toLowerCase()))?.[1];
  const ms = Math.round(Number(count) * (unitMs ?? NaN));
  if (ms >= 1 && ms <= MAX_DURATION_MS) return ms;
  throw new Error(`"${typed}" is not a time of up to 366 days; write a number and its unit, as in 30m, 24h or 7d`);
}

export function describeDuration(ms: number): string {
  const [unit, unitMs] = UNITS.find(([name, each]) => ms % each === 0 && (name !== 'd' || ms > each)) ?? ['ms', 1];
  return `${ms / unitMs}${unit}`;
}

function readQuorum(field: Field): Quorum {
  const {
    count,
    role,
    except,
    own_key: ownKey,
  } = field.scalar === undefined ? keyed(field, ['count', 'role', 'except', 'own_key']) : { count: field };
  const [only, another] = namesOf(role);
  if (role && (!only || another)) role.fail('is one role; to ask for two roles, write a rule for each');
  const quorum = {
    count: count && numberOf(count),
    role: only,
    except: namesOf(except),
    own_key: ownKey !== undefined && !isFalse(ownKey),
  };
  return checked(field, () => checkQuorum(quorum));
}

function isFalse(field: Field | undefined): boolean {
  const typed = field ? textOf(field) : 'true';
  if (!/^(true|yes|false|no)$/i.test(typed)) field?.fail('is true or false');
  return /^(false|no)$/i.test(typed);
}

/** The rules of one list. Each has a tool and perhaps a `when`, and `readMore` reads its further `keys`. */
function readList<Key extends string, More>(
  list: Field | undefined,
  keys: readonly Key[],
  readMore: (fields: Partial<Record<Key, Field>>, item: Field) => More,
): (Rule & More)[] {
  const items = list?.items() ?? [];
  if (items.length > MAX_RULES) list?.fail(`has over ${MAX_RULES} rules; give one rule a list of values`);
  return items.flatMap((item) => {
    const isName = typeof item.scalar === 'string';
    const fields = keyed(isName ? undefined : item, ['tool', 'when', ...keys]);
    const tools = namesOf(isName ? item : fields.tool);
    if (tools.length === 0) item.fail('a rule needs a tool, as in { tool: write_file, when: { path: "docs/**" } }');
    const rule = { when: readCondition(fields.when), line: item.line, ...readMore(fields, item) };
    return tools.map((tool) => ({ tool, ...rule }));
  });
}

export function readCaps(list: Field | undefined): Cap[] {
  const caps = readList(list, ['sum', 'by', 'max', 'per'], ({ sum, by, max, per }, item) => {
    if (!max || !per)
      return item.fail('a cap needs max and per, as in { tool: refund, sum: usd, max: 1000, per: 24h }');
    const window = textOf(per);
    return {
      ...(sum && { sum: textOf(sum) }),
      ...(by && { by: textOf(by) }),
      max: numberOf(max, { whole: !sum, least: 0 }),
      perMs: checked(per, () => parseDuration(window)),
    };
  });
  if (caps.length > (list?.items().length ?? 0)) list?.fail('a cap is for one tool; give each tool a cap of its own');
  return caps;
}

/** Its errors name the line. */
export function readRuleSet({ deny, review, auto, caps }: Partial<Record<RuleKey, Field>>): RuleSet {
  return {
    deny: readList(deny, [], () => ({})),
    review: readList(review, ['quorum', 'grantable'], ({ quorum, grantable }) => ({
      ...(quorum && { quorum: readQuorum(quorum) }),
      ...(isFalse(grantable) && { grantable: false as const }),
    })),
    auto: readList(auto, [], () => ({})),
    caps: readCaps(caps),
  };
}

/** Makes a rule set from another, with `change` applied to each list. */
export function mapRules(rules: RuleSet, change: <Item extends Rule>(list: readonly Item[]) => Item[]): RuleSet {
  return { deny: change(rules.deny), review: change(rules.review), auto: change(rules.auto), caps: change(rules.caps) };
}

export const rulesFor = (rules: RuleSet, tool: string): RuleSet =>
  mapRules(rules, (list) => list.filter((rule) => rule.tool === tool));

export const joinRules = (a: RuleSet, b: RuleSet): RuleSet => ({
  deny: [...a.deny, ...b.deny],
  review: [...a.review, ...b.review],
  auto: [...a.auto, ...b.auto],
  caps: [...a.caps, ...b.caps],
});

/** Every rule, with the name of its list and the arguments that it names. */
export function listRules(rules: RuleSet): (Rule & { key: RuleKey; names: string[]; sum?: string | undefined })[] {
  return RULE_KEYS.flatMap((key) =>
    rules[key].map(({ tool, when, line, sum, by }: Partial<Cap> & Rule) => {
      const names = [...Object.keys(when), sum, by].filter((name) => name !== undefined);
      return { key, tool, when, line, names, sum };
    }),
  );
}
