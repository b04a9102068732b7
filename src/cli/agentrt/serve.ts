import { messageOf, sanitize } from '../../core/index.ts';
import { keepSweeping } from '../../operator/index.ts';
import type { Channel } from '../../operator/approver/index.ts';
import { readApprovers } from '../../permissions/approvers/index.ts';
import { whileUnchanged } from '../../store/index.ts';
import { notify, print, UsageError } from '../shared/index.ts';
import { parseAddress, secretIn, untilStopped } from '../shared/serving.ts';
import { command, noWords } from './command.ts';

const DEFAULT_PORT = '7787';
const ANNOUNCE_SECRET = 'AGENTRT_ANNOUNCE_SECRET';
const DECISION_SECRET = 'AGENTRT_DECISION_SECRET';

export const serve = command({
  flags: { announce: 'text', listen: 'text', approvers: 'text' },
  writes: true,
  prepare({ announce: url, listen, approvers = process.env['AGENTRT_APPROVERS'] || undefined }, words) {
    noWords(words);
    const address = parseAddress(listen ?? DEFAULT_PORT);
    const [announceSecret, decisionSecret] = [
      url === undefined ? undefined : secretIn(ANNOUNCE_SECRET),
      secretIn(DECISION_SECRET),
    ];
    if (url !== undefined && announceSecret === undefined) throw new UsageError(`to announce, set ${ANNOUNCE_SECRET}`);
    if (decisionSecret === undefined && (url === undefined || listen !== undefined)) {
      throw new UsageError(`to take decisions, set ${DECISION_SECRET}`);
    }

    return async ({ store, json }) => {
      const { createApprover, keyOf, serveDecisions, webhookChannel } =
        await import('../../operator/approver/index.ts');
      let channel: Channel | undefined;
      try {
        const decisionKey = decisionSecret === undefined ? undefined : keyOf(decisionSecret, DECISION_SECRET);
        if (url !== undefined && announceSecret !== undefined) {
          if (keyOf(announceSecret, ANNOUNCE_SECRET).equals(decisionKey ?? Buffer.alloc(0))) {
            throw new Error('the two secrets must differ, or whoever reads announcements could approve');
          }
          channel = webhookChannel({ url, secret: announceSecret });
        }
      } catch (error) {
        throw new UsageError(messageOf(error));
      }

      const stopped = untilStopped();
      if (approvers !== undefined) readApprovers(approvers);
      const approver = createApprover({ store, approvers });
      const server =
        decisionSecret === undefined
          ? undefined
          : await serveDecisions(approver, {
              ...address,
              secret: decisionSecret,
              onDecision: ({ id, status, decided_by: by, signatures }) =>
                notify(
                  sanitize(
                    `approval ${id}: ${by === null ? `signed by ${signatures.at(-1)?.by}` : `${status} by ${by}`}`,
                  ),
                ),
            });
      const announcingTo = url === undefined ? null : new URL(url).origin;
      if (json) print(JSON.stringify({ decisions_url: server?.url ?? null, announcing_to: announcingTo }));
      else
        print(
          [server && `taking decisions at ${server.url}`, announcingTo && `announcing to ${announcingTo}`]
            .filter(Boolean)
            .join('\n'),
        );
      try {
        await whileUnchanged(store, async (changed) => {
          const signal = AbortSignal.any([stopped, changed]);
          if (channel) {
            await approver.announce(channel, {
              signal,
              onRetry: ({ approvalId, error, delayMs }) =>
                notify(sanitize(`approval ${approvalId}: ${messageOf(error)}; trying again in ${delayMs / 1000} s`)),
            });
          } else await keepSweeping(store, signal);
        });
      } finally {
        await server?.close();
      }
    };
  },
});
