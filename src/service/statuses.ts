import type { ContentfulStatusCode } from 'hono/utils/http-status';

/** The errors whose message is for the client, with the status of each. */
export const STATUSES = new Map<string, ContentfulStatusCode>([
  ['invalid_argument', 400],
  ['not_authenticated', 401],
  ['permit_not_found', 404],
  ['run_not_found', 404],
  ['key_conflict', 409],
  ['permit_lapsed', 409],
  ['too_large', 413],
  ['rate_limited', 429],
  ['too_many_waiting', 429],
  ['too_many_pending', 429],
]);

/** These pass by themselves, and so come with `Retry-After`. */
export const WORTH_RESENDING = ['rate_limited', 'too_many_waiting', 'gate_unavailable'];
