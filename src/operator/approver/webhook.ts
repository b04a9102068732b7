// Both directions over HTTP, signed as Standard Webhooks.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { AgentrtError, codeOf, isObject, messageOf, parseJson } from '../../core/index.ts';
import { listenOn } from '../../http/index.ts';
import type { ApprovalSummary } from '../views.ts';
import type { Channel } from './announce.ts';
import type { Approver, RemoteDecision } from './approver.ts';

const FORMAT_VERSION = 1;
const MIN_SECRET_BYTES = 24;
const MAX_DECISION_BYTES = 64 * 1024;
const TIMEOUT_MS = 15_000;

/** The key that a secret stands for. Throws `invalid_argument`, naming it as `label`, if it is malformed or short. */
export function keyOf(secret: string, label: string): Buffer {
  const key = Buffer.from(/^(?:whsec_)?([A-Za-z0-9+/]+={0,2})$/.exec(String(secret).trim())?.[1] ?? '', 'base64');
  if (key.length >= MIN_SECRET_BYTES) return key;
  const wayOut = 'make one with: echo whsec_$(openssl rand -base64 32)';
  throw new AgentrtError('invalid_argument', `${label} must be ${MIN_SECRET_BYTES} or more bytes in base64; ${wayOut}`);
}

const signerFor = (secret: string): Webhook => new Webhook(keyOf(secret, 'the secret'), { format: 'raw' });

/** Posts each announcement to `url`. Any answer but 2xx is a failure, and no redirect is followed. */
export function webhookChannel({ url, secret }: { readonly url: string; readonly secret: string }): Channel {
  const signer = signerFor(secret);
  const target = URL.canParse(url) ? new URL(url) : undefined;
  if (!target || !/^https?:$/.test(target.protocol) || target.username || target.password) {
    throw new AgentrtError('invalid_argument', 'announce to an http:// or https:// URL with no user or password in it');
  }
  // Only the origin is ever named: the path of a webhook URL is often a secret itself.
  const failed = (why: string): AgentrtError => new AgentrtError('announce_failed', `${target.origin} ${why}`);

  return async (data, { signal }) => {
    const { id: approvalId, requested_at: timestamp } = data.approval;
    const [id, now] = [`msg_${approvalId}`, new Date()];
    const body = JSON.stringify({ type: 'approval.requested', version: FORMAT_VERSION, timestamp, data });
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': signer.sign(id, now, body),
    };
    const attempt = new AbortController();
    const giveUp = (): void => attempt.abort(new Error('no answer in time'));
    const timer = setTimeout(giveUp, TIMEOUT_MS);
    signal.addEventListener('abort', giveUp);
    try {
      const request = { method: 'POST', headers, body, redirect: 'manual', signal: attempt.signal } as const;
      const response = await fetch(target, request).catch((error: Error) => {
        throw failed(`could not be reached (${codeOf(error.cause) ?? messageOf(error.cause ?? error)})`);
      });
      await response.body?.cancel();
      if (!response.ok) throw failed(`answered ${response.status}`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
  };
}

export interface DecisionServerOptions {
  /** With no approvers file, whoever has it can approve. Use another for announcements. */
  readonly secret: string;
  /** 127.0.0.1 by default. */
  readonly host?: string;
  /** 0 takes any that is free. */
  readonly port: number;
  /** Called with each decision that was recorded. It must not throw. */
  readonly onDecision?: (approval: ApprovalSummary) => void;
}

export interface DecisionServer {
  /** Where to post decisions. */
  readonly url: string;
  close(): Promise<void>;
}

const STATUSES: Record<string, number> = {
  invalid_argument: 400,
  bad_signature: 401,
  signature_required: 403,
  not_authorized: 403,
  not_found: 404,
  run_not_found: 404,
  approval_not_found: 404,
  approval_not_pending: 409,
  approval_expired: 409,
  approval_changed: 409,
  approval_altered: 409,
  not_interrupted: 409,
  length_required: 411,
  too_large: 413,
};

// No list of seen ids is kept against replays: a decision names one approval, in which each person counts once.
async function decisionIn(request: IncomingMessage, signer: Webhook): Promise<RemoteDecision> {
  const isRoute = request.method === 'POST' && (request.url === '/decisions' || request.url === '/statements');
  if (!isRoute) throw new AgentrtError('not_found', 'POST /decisions');
  const length = request.headers['content-length'];
  if (length === undefined) throw new AgentrtError('length_required', 'send a Content-Length');
  if (Number(length) > MAX_DECISION_BYTES) throw new AgentrtError('too_large', 'a decision is at most 64 KiB');
  const body = await buffer(request);
  try {
    signer.verify(body, request.headers as Record<string, string>, { jsonParse: false });
  } catch (error) {
    throw new AgentrtError('bad_signature', `the request is not signed as a fresh decision: ${messageOf(error)}`);
  }
  const message = parseJson(new TextDecoder().decode(body));
  if (isObject(message) && message['type'] === 'approval.decision' && (message['version'] ?? 1) === FORMAT_VERSION) {
    return message['data'] as RemoteDecision;
  }
  throw new AgentrtError('invalid_argument', 'send JSON with "type": "approval.decision", "version": 1 and "data"');
}

/** Takes signed decisions at `POST /decisions`, and says at `POST /statements` what a named approver must sign. */
export async function serveDecisions(approver: Approver, options: DecisionServerOptions): Promise<DecisionServer> {
  const { secret, host = '127.0.0.1', port, onDecision } = options;
  const signer = signerFor(secret);

  async function answer(request: IncomingMessage): Promise<[status: number, body: object]> {
    try {
      const decision = await decisionIn(request, signer);
      if (request.url === '/statements') return [200, await approver.statement(decision)];
      const approval = await approver.decide(decision);
      onDecision?.(approval);
      return [200, { approval }];
    } catch (error) {
      const code = codeOf(error) ?? 'internal';
      return [STATUSES[code] ?? 503, { error: { code, message: messageOf(error) } }];
    }
  }

  const server = createServer(
    { requestTimeout: TIMEOUT_MS, connectionsCheckingInterval: 1000 },
    (request, response) => {
      void answer(request).then(([status, body]) =>
        response
          .writeHead(status, { 'content-type': 'application/json', connection: 'close' })
          .end(JSON.stringify(body)),
      );
    },
  );
  const origin = await listenOn(server, { host, port });
  return {
    url: `${origin}/decisions`,
    async close() {
      // A decision that is cut off here is still recorded whole or not at all; its sender tries again.
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
