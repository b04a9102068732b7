// What every route shares: its surroundings, the check of its input, and how an error is answered.
import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { z } from 'zod';
import { AgentrtError, codeOf, messageOf, parseJson } from '../core/index.ts';
import type { Store } from '../store/index.ts';
import type { Access, Session } from './access.ts';
import type { Problem } from './protocol.ts';

export interface Site {
  readonly store: Store;
  readonly access: Access;
  readonly origins: readonly string[];
  /** What the log calls someone who came by a link. */
  readonly guestName: string;
  readonly metricsToken: string | undefined;
  /** Aborts when the server closes. */
  readonly closing: AbortSignal;
}

export interface SignedIn {
  Variables: { session: Session; by: string };
}

export const ID = z.string().regex(/^[0-9a-f]{32}$/);
export const WORDS = z
  .string()
  .max(300)
  .regex(/^[^\0]*$/)
  .optional()
  .transform((text) => text || undefined);
const BASE64URL = z.base64url().max(16_000);
export const ASSERTION = z.strictObject({
  id: BASE64URL,
  authenticator_data: BASE64URL,
  client_data_json: BASE64URL,
  signature: BASE64URL,
  batch: z.array(z.base64url().length(43)).max(20).optional(),
});

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [{ path = [], message = '' } = {}] = parsed.error.issues;
  throw new AgentrtError('invalid_argument', `${path.join('.') || 'the request'}: ${message}`);
}

export const bodyOf = async <Schema extends z.ZodType>(context: Context, schema: Schema): Promise<z.output<Schema>> =>
  checked(schema, parseJson(await context.req.text()));

export const problemOf = (error: unknown): Problem => ({
  code: codeOf(error) ?? 'internal',
  message: messageOf(error),
});

export function statusOf({ code }: Problem): ContentfulStatusCode {
  if (code === 'not_signed_in') return 401;
  if (code === 'not_authorized') return 403;
  if (code === 'too_large') return 413;
  if (code === 'invalid_argument') return 400;
  if (code.endsWith('not_found')) return 404;
  return /^(store_|internal)/.test(code) ? 503 : 409;
}
