// An approval as a Slack message. Others' text goes only into `plain_text`, where it makes no link or mention (G9).
import type { Button, KnownBlock } from '@slack/web-api';
import { clip, describeQuorum, isObject, mayHelp, sanitize, type Json } from '../../core/index.ts';
import { headlineOf, type Origin } from '../../operator/inbox/index.ts';
import { formatTime } from '../../operator/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Notice } from '../notice.ts';

/** Slack takes 3,000 characters in a section. */
const MAX_SECTION_CHARACTERS = 2900;
const MAX_SECTION_LINES = 40;
const MAX_WARNINGS = 3;

export interface Message {
  /** What Slack's own push shows, so it says no more than ours. */
  readonly text: string;
  readonly blocks: KnownBlock[];
}

interface Section {
  readonly text: string;
  readonly isCut: boolean;
}

export const escaped = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const plain = (text: string): { type: 'plain_text'; text: string; emoji: false } => ({
  type: 'plain_text',
  text,
  emoji: false,
});

/** `expand` keeps Slack from folding the end of it away. */
const block = ({ text }: Section): KnownBlock => ({ type: 'section', text: plain(text), expand: true });

/** It stops at the first line that does not fit, so a huge value costs no more than a small one. */
function sectionOf(lines: Iterable<string>): Section {
  const kept: string[] = [];
  let room = MAX_SECTION_CHARACTERS;
  for (const line of lines) {
    const shown = escaped(sanitize(line.slice(0, MAX_SECTION_CHARACTERS)));
    if (kept.length >= MAX_SECTION_LINES || Math.max(line.length, shown.length) > room) {
      const start = kept.length >= MAX_SECTION_LINES ? '' : shown.slice(0, Math.max(0, room)).replace(/&\w*$/, '');
      return { text: [...kept, `${start.toWellFormed()}… [cut]`].join('\n'), isCut: true };
    }
    kept.push(shown);
    room -= shown.length + 1;
  }
  return { text: kept.join('\n'), isCut: false };
}

/** Every line of a value begins with a mark, so that none can pass for a heading or another field. */
function* linesOf(heading: string, value: Json): Generator<string> {
  yield heading;
  const fields = Object.entries(isObject(value) ? value : { value });
  if (fields.length === 0) yield '(none)';
  for (const [name, field] of fields) {
    const label = `• ${/^[\w.-]+$/.test(name) ? name : JSON.stringify(name)}:`;
    if (typeof field === 'string' && field.includes('\n')) {
      yield label;
      for (const line of field.split('\n', MAX_SECTION_LINES)) yield `│ ${line}`;
    } else yield `${label} ${JSON.stringify(field)}`;
  }
}

function factsOf({ reason, quorum, signatures, expiresAt }: Approval): string[] {
  const signed = signatures.map(({ by, answer }) => (answer === 'approve' ? by : `${by} (${answer})`));
  return [
    reason !== null && `Asked because: ${reason}`,
    quorum !== null && `Needs: ${describeQuorum(quorum)}`,
    signed.length > 0 && `Signed so far: ${signed.join(', ')}`,
    expiresAt !== null && `Expires: ${formatTime(expiresAt)}`,
  ].filter((line) => line !== false);
}

/** Of values that someone may have planted in a mail or a page. */
function warningsOf(origins: readonly Origin[]): KnownBlock[] {
  const lines = origins.flatMap((origin) =>
    origin.is_suspect
      ? `Careful: ${clip(origin.value, 100)} is NOT in the request. ${origin.source === 'result' ? `It first appeared in what ${origin.tool} returned` : 'The model chose it'}.`
      : [],
  );
  if (lines.length > MAX_WARNINGS) lines.splice(MAX_WARNINGS, Infinity, 'The inbox marks more such values.');
  return lines.length > 0 ? [block(sectionOf(lines))] : [];
}

/** A policy's presentation often repeats the arguments. */
function beyondArguments({ presentation, args }: Approval): Json {
  if (!isObject(presentation) || !isObject(args)) return presentation;
  const isNew = ([name, value]: [string, Json]): boolean => JSON.stringify(value) !== JSON.stringify(args[name]);
  const rest = Object.entries(presentation).filter(isNew);
  return rest.length > 0 ? Object.fromEntries(rest) : null;
}

function sectionsOf(approval: Approval): Section[] {
  const { args, originalArgs, context, agentReason } = approval;
  const values: [string, Json][] = [
    [originalArgs === null ? 'Arguments' : 'Arguments, as an approver amended them', args],
    ['Before the amendment (these will not run)', originalArgs],
    ['As the policy presents it', beyondArguments(approval)],
    ['Context, as the caller gave it', context],
  ];
  return [
    ...values.flatMap(([heading, value]) => (value === null ? [] : sectionOf(linesOf(heading, value)))),
    sectionOf(factsOf(approval)),
    sectionOf(agentReason === null ? [] : [`The model's reason, which nothing checks: ${JSON.stringify(agentReason)}`]),
  ].filter(({ text }) => text !== '');
}

/** Why Slack cannot give this answer to the approval, if it cannot. */
export function obstacleTo(answer: 'approve' | 'reject', approval: Approval): string | undefined {
  const { unread, interrupted, repeatsDoubt, quorum } = approval;
  if (unread !== null) return 'What is stored of this call was altered or lost, so it cannot be decided.';
  if (interrupted) return 'This call may already have happened. Find out, and say so in the inbox.';
  if (answer === 'reject') return undefined;
  if (repeatsDoubt) return 'The same call may already have happened, so approve it only in the inbox.';
  if (quorum && !mayHelp(quorum, { name: '', roles: undefined, viaSlack: true }))
    return 'Its rule asks for your own key, so approve it in the inbox or at a terminal.';
  if (sectionsOf(approval).some(({ isCut }) => isCut))
    return 'It is too long to show here, so read it in the inbox to approve it.';
  return undefined;
}

export function outcomeOf({ status, decidedBy }: Approval): string {
  if (status === 'expired') return 'It expired undecided.';
  if (status === 'voided') return 'It no longer waits: the call was changed or cancelled, or needs no approval.';
  return `It was ${status} by ${decidedBy}.`;
}

/** A button holds all that its tap needs, so it works after any restart. */
function buttonFor(answer: 'approve' | 'reject', { runId, id, hash }: Approval): Button {
  const [label, style] = answer === 'approve' ? (['Approve', 'primary'] as const) : (['Reject', 'danger'] as const);
  return { type: 'button', action_id: answer, text: plain(label), style, value: `${runId} ${id} ${hash}` };
}

function bodyOf({ approval, body, origins = [] }: Notice, hasButtons: boolean): KnownBlock[] {
  if (!approval) return [block(sectionOf([body]))];
  const headline = block(sectionOf([headlineOf(approval).text]));
  if (approval.status !== 'pending') return [headline, block(sectionOf([outcomeOf(approval)]))];
  const obstacle = hasButtons || approval.interrupted ? obstacleTo('approve', approval) : undefined;
  const answers = (['approve', 'reject'] as const).filter((answer) => hasButtons && !obstacleTo(answer, approval));
  return [
    headline,
    ...warningsOf(origins),
    ...sectionsOf(approval).map(block),
    ...(obstacle ? [block(sectionOf([obstacle]))] : []),
    ...(answers.length > 0
      ? [{ type: 'actions' as const, elements: answers.map((answer) => buttonFor(answer, approval)) }]
      : []),
  ];
}

function headingOf({ approval, title }: Notice): string {
  if (!approval) return title;
  if (approval.status !== 'pending') return 'No longer waiting';
  return approval.interrupted ? 'A call is in doubt' : 'Approval needed';
}

export function messageFor(notice: Notice, hasButtons: boolean): Message {
  const link = `<${escaped(notice.link)}|Open in the inbox>`;
  return {
    text: escaped(notice.title),
    blocks: [
      { type: 'header', text: plain(headingOf(notice)) },
      ...bodyOf(notice, hasButtons),
      { type: 'context', elements: [{ type: 'mrkdwn', text: link, verbatim: true }] },
    ],
  };
}
