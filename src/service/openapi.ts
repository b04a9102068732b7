// The OpenAPI 3.1 document. A test holds every answer of the conformance scenarios to it.
import { z } from 'zod';
import { REQUESTS, ROUTES, type Route } from './requests.ts';
import { STATUSES } from './statuses.ts';

const TIME = z.iso.datetime();
const TEXT = z.string();
const JSON_VALUE = z.unknown();

const APPROVAL = z.object({
  id: TEXT,
  run_id: TEXT,
  step_id: TEXT,
  hash: TEXT,
  status: TEXT,
  kind: TEXT,
  tool: TEXT,
  reason: TEXT.nullable().describe('The rule that asked for it'),
  owner: TEXT,
  agent_reason: TEXT.nullable(),
  args: JSON_VALUE.describe('What will run, with sensitive fields masked'),
  original_args: JSON_VALUE,
  quorum: JSON_VALUE,
  signatures: z.array(z.object({ by: TEXT, answer: TEXT, grants: z.boolean() })),
  context: JSON_VALUE,
  capability: JSON_VALUE,
  presentation: JSON_VALUE,
  interrupted: z.boolean().describe('An earlier attempt may have taken effect'),
  repeats_doubt: z.boolean(),
  requested_at: TIME,
  expires_at: TIME.nullable(),
  decided_at: TIME.nullable(),
  decided_by: TEXT.nullable(),
  note: TEXT.nullable(),
  unread: TEXT.nullable(),
});

const PERMIT = z.object({
  token: TEXT.describe('A secret, for renew and report'),
  args: JSON_VALUE.describe('Run the tool with exactly these'),
  idempotency_key: TEXT.describe('The same for every attempt at the call'),
  capability: JSON_VALUE,
  expires_at: TIME,
  ttl_ms: z.int().describe('Renew after a third of this'),
  tool: TEXT,
  context: JSON_VALUE,
  attempt: z.int().describe('From 1'),
  amended: z.boolean().describe('An approver changed the arguments'),
});

const outcome = (status: string, members: z.ZodRawShape): z.ZodType =>
  z.object({
    status: z.literal(status),
    run_id: TEXT,
    amended_args: JSON_VALUE.optional().describe('Present if an approver changed the arguments'),
    ...members,
  });

const UNPERMITTED = [
  outcome('done', { result: JSON_VALUE, message: TEXT.optional().describe('It happened, but there is no result') }),
  outcome('pending', { approval: APPROVAL }),
  outcome('running', { retry_at: TIME.optional(), paused: z.literal(true).optional() }),
  outcome('denied', { reason: TEXT, message: TEXT }),
  outcome('rejected', { note: TEXT.nullable(), message: TEXT }),
  outcome('failed', { reason: TEXT, message: TEXT }),
];
const PEEKED = z.union([outcome('permitted', {}), ...UNPERMITTED]);
const PROBLEM = z.object({ error: z.object({ code: TEXT, message: TEXT }) });

const OPERATIONS: Record<Route, [summary: string, answer: z.ZodType]> = {
  begin: [
    'Takes a call as far as it can go, and gives a permit if it may run now',
    z.union([outcome('permitted', { permit: PERMIT }), ...UNPERMITTED]),
  ],
  peek: ['Says what begin would, and starts no attempt', PEEKED],
  renew: ['Makes a permit last another ttl_ms', z.object({ expires_at: TIME })],
  report: ['Records how an attempt went, and says what peek would then say', PEEKED],
  wait: ['Waits until sending the call again would get somewhere', z.object({ ready: z.boolean() })],
  find: [
    'Looks a key up, and records nothing',
    z.object({ run_id: TEXT.nullable(), was_asked: z.boolean().describe('A person was asked about it') }),
  ],
};

/** Answers may gain members, so they are described as inputs are: open, unless a schema is strict. */
function contentOf(type: z.ZodType): object {
  const { $schema, ...schema } = z.toJSONSchema(type, { io: 'input' });
  return { 'application/json': { schema } };
}

function operationOf(route: Route): object {
  const [summary, answer] = OPERATIONS[route];
  const traceparent = {
    name: 'traceparent',
    in: 'header',
    schema: { type: 'string' },
    description: "The caller's W3C trace",
  };
  return {
    operationId: route,
    summary,
    security: [{ client: [] }],
    parameters: route === 'begin' || route === 'peek' ? [traceparent] : [],
    requestBody: { required: true, content: contentOf(REQUESTS[route]) },
    responses: {
      200: { description: 'The answer', content: contentOf(answer) },
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

let document: object | undefined;

export function openApiDocument(): object {
  const codes = [...STATUSES, ['gate_failed', 500], ['gate_unavailable', 503]].map(
    ([code, status]) => `${code} (${status})`,
  );
  const health = {
    200: { description: 'It serves' },
    503: { description: 'It drains, or its database does not answer' },
  };
  return (document ??= {
    openapi: '3.1.0',
    info: { title: 'agentrt-gate', version: '1', description: 'Every request is safe to send again.' },
    paths: {
      ...Object.fromEntries(ROUTES.map((route) => [`/v1/${route}`, { post: operationOf(route) }])),
      '/health': { get: { operationId: 'health', responses: health } },
    },
    components: {
      securitySchemes: { client: { type: 'http', scheme: 'bearer' } },
      responses: { Problem: { description: `One of: ${codes.join(', ')}`, content: contentOf(PROBLEM) } },
    },
  });
}
