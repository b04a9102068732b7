import { clip, messageOf, sanitize, type Condition } from '../../core/index.ts';
import {
  approveShown,
  describeGrantRule,
  formatTime,
  grantLines,
  listGrants,
  proposeGrant,
  resolveId,
  revokeGrant,
  type GrantSummary,
} from '../../operator/index.ts';
import { parseDuration, parseWhen } from '../../permissions/rules/index.ts';
import { formatTable, print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords } from './command.ts';
import { ATTRIBUTION, attributionOf, deciding, DECIDING } from './decide.ts';

const COLUMNS = ['GRANT', 'STATUS', 'OWNER', 'TOOL', 'USED', 'UNTIL', 'BY', 'RULE'];

function whenOf(texts: readonly string[] | undefined): Condition | undefined {
  try {
    return texts && parseWhen(texts, '-when');
  } catch (error) {
    throw new UsageError(`${messageOf(error)} (write it as in -when 'usd: {max: 100}')`);
  }
}

export const grant = command({
  flags: { ...DECIDING, for: 'text', uses: 'count', when: 'list' },
  writes: true,
  prepare(flags, words) {
    const { for: duration, uses } = flags;
    if (duration === undefined) throw new UsageError('a standing grant always ends; say when with -for, as in -for 1h');
    if (uses === 0) throw new UsageError('-uses takes a whole number from 1');
    try {
      parseDuration(duration);
    } catch (error) {
      throw new UsageError(`-for: ${messageOf(error)}`);
    }
    const when = whenOf(flags.when);
    return deciding('make this standing grant, and approve', flags, words, async (store, { runId, id: approvalId }) => {
      const terms = await proposeGrant(store, { runId, approvalId, for: duration, uses, when });
      return {
        lines: grantLines(terms),
        grant: terms,
        decide: (decision) => approveShown(store, { ...decision, grant: terms }),
      };
    });
  },
});

function grantRow(summary: GrantSummary): string[] {
  const { id, status, owner, tool, used, uses, expires_at: expires, granted_by: by } = summary;
  const use = uses === null ? String(used) : `${used} of ${uses}`;
  return [id, status, clip(owner, 60), tool, use, formatTime(expires), by.join(', '), describeGrantRule(summary)];
}

export const grantTable = (listed: readonly GrantSummary[]): string => formatTable([COLUMNS, ...listed.map(grantRow)]);

export const grants = command({
  flags: { all: 'switch' },
  prepare({ all }, words) {
    noWords(words);
    return async ({ store, json }) => {
      const listed = await listGrants(store, { all });
      if (json) return printJson({ grants: listed });
      print(
        listed.length > 0
          ? grantTable(listed)
          : `no standing grants${all ? '' : ' are active; -all lists those that have ended'}`,
      );
    };
  },
});

export const revoke = command({
  flags: { ...ATTRIBUTION, yes: 'switch' },
  writes: true,
  prepare(flags, [typed, ...rest]) {
    if (!typed) throw new UsageError('name a standing grant; agentrt grants lists them');
    noWords(rest);
    const attribution = attributionOf(flags);
    return async ({ store, json }) => {
      const revoked = await revokeGrant(store, { ...attribution, id: await resolveId(store, 'grant', typed) });
      if (json) return printJson({ grant: revoked });
      print(sanitize(`grant ${revoked.id}: revoked by ${revoked.revoked_by}, after ${revoked.used} use(s)`));
    };
  },
});
