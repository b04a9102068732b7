// The routes that decide approvals. Each decision names the hash that the page showed, and is checked by itself.
import { Hono } from 'hono';
import { z } from 'zod';
import { AgentrtError, ANSWERS, isObject, type GrantTerms, type JsonObject } from '../core/index.ts';
import {
  answerShown,
  describeGrantRule,
  getApproval,
  isInDoubt,
  proposeGrant,
  statementFor,
  type ShownApproval,
} from '../operator/index.ts';
import { batchChallengeFor } from '../permissions/approvers/index.ts';
import { parseWhen } from '../permissions/rules/index.ts';
import type { Challenge, Decision, Outcome, Problem, ProposedGrant } from './protocol.ts';
import { ASSERTION, bodyOf, ID, problemOf, type SignedIn, type Site } from './requests.ts';

const MAX_BATCH = 1000;

const DECISIONS = z
  .array(
    z.strictObject({
      run_id: ID,
      approval_id: ID,
      hash: z.string(),
      answer: z.enum(ANSWERS),
      note: z.string().optional(),
      args: z.custom<JsonObject>(isObject).optional(),
      grant: z.custom<GrantTerms>(isObject).optional(),
      signature: ASSERTION.optional(),
    }),
  )
  .min(1)
  .max(MAX_BATCH);

const GRANT = z.object({
  run_id: ID,
  approval_id: ID,
  for: z.string(),
  uses: z.number().optional(),
  when: z.string().max(16_000),
});

export function decidingRoutes({ store, access }: Site): Hono<SignedIn> {
  /** Does `work` for each decision in turn. One that fails stops no other. */
  async function forEach<Result>(
    decisions: readonly Decision[],
    by: string,
    work: (shown: ShownApproval & Pick<Decision, 'answer'>) => Promise<Result>,
  ): Promise<(Result | { problem: Problem })[]> {
    const results = [];
    for (const { run_id: runId, approval_id: approvalId, ...decision } of decisions) {
      try {
        if (decisions.length > 1 || decision.signature?.batch?.length) {
          if (isInDoubt(await getApproval(store, runId, approvalId)))
            throw new AgentrtError('invalid_argument', 'a call in doubt is decided by itself');
        }
        results.push(await work({ ...decision, runId, approvalId, by, approvers: access.approversFile() }));
      } catch (error) {
        results.push({ problem: problemOf(error) });
      }
    }
    return results;
  }

  return new Hono<SignedIn>()
    .post('/challenge', async (context) => {
      const statements = await forEach(await bodyOf(context, DECISIONS), context.var.by, (shown) =>
        statementFor(store, shown),
      );
      const { challenge, paths } = batchChallengeFor(statements.filter((each) => typeof each === 'string'));
      const parts = statements.map((each) => (typeof each === 'string' ? { batch: paths.shift() ?? [] } : each));
      return Response.json({ challenge, parts } satisfies Challenge);
    })
    .post('/decisions', async (context) => {
      const outcomes = await forEach(await bodyOf(context, DECISIONS), context.var.by, async (shown) => {
        const { id, missing } = await answerShown(store, shown, shown.answer);
        return { approval_id: id, missing };
      });
      return Response.json(outcomes satisfies Outcome[]);
    })
    .post('/grant-terms', async (context) => {
      const { run_id: runId, approval_id: approvalId, when, ...options } = await bodyOf(context, GRANT);
      const typed = when.trim() === '' ? undefined : parseWhen([when], 'the rule');
      const terms = await proposeGrant(store, { runId, approvalId, ...options, when: typed });
      return Response.json({ terms, rule: describeGrantRule(terms) } satisfies ProposedGrant);
    });
}
