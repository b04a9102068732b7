// The routes that need no session.
import { Hono } from 'hono';
import { z } from 'zod';
import type { Visitor } from './protocol.ts';
import { ASSERTION, bodyOf, type Site } from './requests.ts';

export function signingInRoutes({ store, access, origins, guestName }: Site): Hono {
  return new Hono()
    .get('/', async (context) => {
      const found = await access.sessionOf(context);
      const file = access.approversFile() ?? null;
      const session = found && {
        name: found.name,
        passkey_id: found.passkeyId,
        by: found.name ?? guestName,
        database: store.location,
        approvers_file: file,
      };
      return context.json({ origins, has_approvers: file !== null, session: session ?? null } satisfies Visitor);
    })
    .post('/link', async (context) => {
      const { secret } = await bodyOf(context, z.object({ secret: z.string() }));
      return context.json({ token: await access.signInWithLink(context, secret) });
    })
    .post('/challenge', (context) => context.json(access.newChallenge()))
    .post('/passkey', async (context) => {
      const { nonce, signature } = await bodyOf(context, z.object({ nonce: z.string(), signature: ASSERTION }));
      return context.json({ token: await access.signInWithPasskey(context, nonce, signature) });
    });
}
