// The routes that let nothing new run, and so need no signature.
import { Hono } from 'hono';
import { z } from 'zod';
import { AgentrtError } from '../core/index.ts';
import { cancel, pause, revokeGrant, unpause } from '../operator/index.ts';
import { bodyOf, ID, type SignedIn, type Site } from './requests.ts';

const OWNER = z.object({ owner: z.string().optional() });

export function controlRoutes({ store, access, origins }: Site): Hono<SignedIn> {
  return new Hono<SignedIn>()
    .post('/pause', async (context) =>
      context.json(await pause(store, { ...(await bodyOf(context, OWNER)), by: context.var.by })),
    )
    .post('/unpause', async (context) =>
      context.json(await unpause(store, { ...(await bodyOf(context, OWNER)), by: context.var.by })),
    )
    .post('/revoke', async (context) => {
      await revokeGrant(store, { ...(await bodyOf(context, z.object({ id: ID }))), by: context.var.by });
      return context.json(true);
    })
    .post('/cancel', async (context) => {
      const { run_id: runId } = await bodyOf(context, z.object({ run_id: ID }));
      await cancel(store, { runId, by: context.var.by });
      return context.json(true);
    })
    .post('/links', (context) => {
      if (access.approversFile() === undefined) return context.json({ link: access.newLink(origins[0] ?? '') });
      throw new AgentrtError('not_authorized', 'With an approvers file, each person signs in with their own passkey.');
    })
    .post('/sign-out', async (context) => {
      const { everywhere } = await bodyOf(context, z.object({ everywhere: z.boolean() }));
      await access.signOut(context, context.var.session, everywhere);
      return context.json(true);
    });
}
