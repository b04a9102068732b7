// From what the gate recorded to what the host is told.
import {
  amendmentNote,
  describeQuorum,
  isList,
  isObject,
  parseJson,
  type Json,
  type JsonObject,
} from '../../core/index.ts';
import { commandFor } from '../../operator/index.ts';
import type { GateOutcome } from '../../runtime/index.ts';
import { errorIn, parseExactly, RESUME_TOOL, stringifyExactly, type ServerReply } from '../../mcp/index.ts';
import { withStructuredNotice } from './structured-notice.ts';

const META_KEY = 'agentrt/outcome';
export const MAY_HAVE_RUN = 'the same call may already have taken effect';

/** A reply is recorded as JSON text, which holds what the gate refuses in a value, such as huge numbers. */
export function recordOf(reply: ServerReply): string {
  return stringifyExactly({ ok: errorIn(reply) === undefined, ...reply });
}

/** Whether the recorded reply is an error. One that could not be recorded, or was erased, is not known to be. */
export function repliedWithError(outcome: GateOutcome): boolean {
  const record =
    outcome.status === 'done' && typeof outcome.result === 'string' ? parseJson(outcome.result) : undefined;
  return isObject(record) && record['ok'] === false;
}

/** A reply can be nested too deeply to be written out again, though it was read. */
function canBeSent(reply: ServerReply): boolean {
  try {
    JSON.stringify(reply);
    return true;
  } catch {
    return false;
  }
}

/** The proxy's own word. It is an error by default: hosts refuse a success that lacks the promised structured content. */
export function notice(text: string, outcome: JsonObject, isError = true): ServerReply {
  return { result: { content: [{ type: 'text', text: `agentrt: ${text}` }], isError, _meta: { [META_KEY]: outcome } } };
}

/** The reply with a word of ours after it. */
function noting(reply: ServerReply, text: string): ServerReply {
  if ('error' in reply) return { error: { ...reply.error, message: `${reply.error.message}\nagentrt: ${text}` } };
  const { content } = reply.result;
  return {
    result: {
      ...reply.result,
      content: [...(isList(content) ? content : []), { type: 'text', text: `agentrt: ${text}` }],
    },
  };
}

function marked(reply: ServerReply, id: string): ServerReply {
  if ('error' in reply) return reply;
  const { _meta } = reply.result;
  return {
    result: { ...reply.result, _meta: { ...(isObject(_meta) && _meta), [META_KEY]: { status: 'replayed', id } } },
  };
}

export interface Circumstances {
  readonly db: string;
  /** What the server replied, if this very request carried the call out. */
  readonly reply?: ServerReply | undefined;
  /** The tool's, as the host was told it. */
  readonly outputSchema?: Json | undefined;
}

function plainAnswerFor(outcome: GateOutcome, { db, reply, outputSchema }: Circumstances): ServerReply {
  const { runId: id, status } = outcome;
  const resume = `call ${RESUME_TOOL} with {"id": "${id}"}`;
  switch (outcome.status) {
    case 'done':
      if (reply && (outcome.message === undefined || canBeSent(reply))) return reply;
      if (typeof outcome.result === 'string') return marked(parseExactly(outcome.result) as ServerReply, id);
      return notice(
        `this call was carried out, but there is no result to give: ${outcome.message}`,
        { status, id },
        outputSchema !== undefined,
      );
    case 'pending': {
      const { id: approval, interrupted, presentation, reason, quorum } = outcome.approval;
      const command = (verb: string): string => `${commandFor(db)} ${verb} ${id} -approval ${approval}`;
      const cause = isObject(presentation) ? presentation['interrupted_because'] : undefined;
      const lines = interrupted
        ? [
            `outcome unknown (${typeof cause === 'string' ? cause : 'interrupted'}). This call may have taken effect, so do not try it another way.`,
            `Ask the user to find out. They record it with: ${command('resolve')} -happened (or -not-happened)`,
            `or let it run again with: ${command('approve')}`,
          ]
        : [
            'pending. This call has not run: it waits for a person to approve it.',
            ...(quorum
              ? [`It needs the signatures of ${describeQuorum(quorum)}, who each add -key with their SSH key.`]
              : []),
            ...(reason?.startsWith(MAY_HAVE_RUN) ? [`Mind that ${reason}.`] : []),
            `Tell the user, who reads it with: ${commandFor(db)} show ${id}`,
            `and approves it with: ${command('approve')}`,
          ];
      return notice([...lines, `Then ${resume}, or send the same call again.`].join('\n'), {
        status: interrupted ? 'unknown' : status,
        id,
        approval_id: approval,
        command: command('approve'),
      });
    }
    case 'running':
      if (outcome.paused)
        return notice(`paused. This call has not run: a person has paused all changes. Later, ${resume}.`, {
          status: 'paused',
          id,
        });
      return notice(`this call is still running; for its result, ${resume}.`, { status, id });
    case 'rejected':
      return notice(outcome.note ? `a person rejected this call: ${outcome.message}` : outcome.message, { status, id });
    case 'denied':
      return notice(`denied: ${outcome.message}`, { status, id });
    case 'failed': {
      const text =
        outcome.reason === 'approval_expired' ? `${outcome.message}; send it again to ask anew` : outcome.message;
      return notice(`failed: ${text}`, { status, id, reason: outcome.reason });
    }
  }
}

export async function answerFor(outcome: GateOutcome, circumstances: Circumstances): Promise<ServerReply> {
  const plain = plainAnswerFor(outcome, circumstances);
  const isReplay = outcome.status === 'done' && typeof outcome.result === 'string' && plain !== circumstances.reply;
  const notes = [
    ...(isReplay && 'result' in plain
      ? [`this is the recorded result of run ${outcome.runId}; the call was not carried out again.`]
      : []),
    ...(outcome.amendedArgs ? [amendmentNote(outcome.amendedArgs)] : []),
  ];
  const reply = notes.reduce(noting, plain);
  if (notes.length === 0 || 'error' in reply) return reply;
  return { result: await withStructuredNotice(reply.result, notes.join(' '), circumstances.outputSchema) };
}
