// The routes that only read.
import { Hono } from 'hono';
import { z } from 'zod';
import { PAUSED, RUN_STATUSES } from '../core/index.ts';
import {
  describeGrantRule,
  findRuns,
  getApproval,
  listGrants,
  listRuns,
  resolveId,
  resolveOwner,
  statsOf,
} from '../operator/index.ts';
import {
  ChainStatus,
  Changes,
  explainApproval,
  holdupsOf,
  listInbox,
  Suspects,
  transcriptOf,
  WaitingCounts,
  wholeStep,
} from '../operator/inbox/index.ts';
import { bodyOf, checked, ID, WORDS, type SignedIn, type Site } from './requests.ts';

/** Under the minute after which proxies drop a silent request. */
const MAX_WAIT_MS = 25_000;
const MAX_PAGE = 1000;

const COUNT = z.coerce.number().int().min(0);
const PAGE = { limit: COUNT.max(MAX_PAGE).default(50), offset: COUNT.default(0) };
const FILTER = { owner: WORDS, tool: WORDS, text: WORDS };
const STATUS = z.enum([...RUN_STATUSES, PAUSED]);

/** Hono's own `json` types its argument in depth, which a recursive JSON type is too much for. */
const json = (value: unknown): Response => Response.json(value);

export function readingRoutes({ store, closing }: Site): Hono<SignedIn> {
  const [changes, chain, suspects] = [new Changes(store), new ChainStatus(store), new Suspects(store)];
  const waiting = new WaitingCounts(store);
  return new Hono<SignedIn>()
    .get('/changes', async ({ req }) => {
      const { after } = checked(z.object({ after: COUNT.optional() }), req.query());
      const endsAt = Date.now() + MAX_WAIT_MS;
      return json({
        seq: await changes.after(after, () => closing.aborted || req.raw.signal.aborted || Date.now() > endsAt),
      });
    })
    .get('/inbox', async ({ req }) => {
      const { limit, offset, ...filter } = checked(z.object({ ...PAGE, ...FILTER }), req.query());
      return json(await listInbox(store, filter, { limit, offset }));
    })
    .get('/suspects', async ({ req }) => {
      const { limit, offset, ...filter } = checked(z.object({ ...PAGE, ...FILTER }), req.query());
      return json(await suspects.among((await listInbox(store, filter, { limit, offset })).items));
    })
    .get('/waiting', async () => json(await waiting.current()))
    .get('/holdups', async () => json(await holdupsOf(store)))
    .get('/grants', async () =>
      json((await listGrants(store)).map((grant) => ({ ...grant, rule: describeGrantRule(grant) }))),
    )
    .get('/stats', async ({ req }) =>
      json(await statsOf(store, checked(z.object({ days: COUNT, timeZone: WORDS }), req.query()))),
    )
    .get('/approvals/:run/:id', async ({ req, var: { session } }) => {
      const { run, id } = checked(z.object({ run: ID, id: ID }), req.param());
      return json(await explainApproval(store, await getApproval(store, run, id), session.approver));
    })
    .post('/approvals', async (context) => {
      const explained = [];
      for (const { run_id: run, id } of await bodyOf(
        context,
        z.array(z.object({ run_id: ID, id: ID })).max(MAX_PAGE),
      )) {
        explained.push(await explainApproval(store, await getApproval(store, run, id), context.var.session.approver));
      }
      return json(explained);
    })
    .get('/runs', async ({ req }) => {
      const { limit, offset, status, owner, ...rest } = checked(
        z.object({ ...PAGE, ...FILTER, status: STATUS.optional() }),
        req.query(),
      );
      const filter = {
        ...rest,
        owner: owner && ((await resolveOwner(store, owner)) ?? owner),
        ...(status === PAUSED ? ({ status: 'WAITING_FOR_APPROVAL', reason: PAUSED } as const) : { status }),
      };
      const isFiltered = Object.values(filter).some((value) => value !== undefined);
      const page = { limit, offset };
      return json(await (isFiltered ? findRuns(store, filter, Number.MAX_SAFE_INTEGER, page) : listRuns(store, page)));
    })
    .get('/runs/:run', async ({ req }) => {
      const runId = await resolveId(store, 'run', req.param('run'));
      return json(
        await transcriptOf(store, runId, checked(z.object({ ...PAGE, from: COUNT.optional() }), req.query())),
      );
    })
    .get('/runs/:run/steps/:index', async ({ req }) => {
      const { run, index } = checked(z.object({ run: ID, index: COUNT }), req.param());
      return json(await wholeStep(store, run, index));
    })
    .get('/chain', async () => json(await chain.current()))
    .post('/chain', async () => json(await chain.current({ fromStart: true })));
}
