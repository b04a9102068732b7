// An approval as text. Every line that holds another's text is indented, so none can pass for one of ours (G9).
import { cutMiddle, describeQuorum, isObject, sanitize, shellWord, type Json } from '../core/index.ts';
import type { Approval } from '../runtime/index.ts';
import { withoutPassword } from '../store/index.ts';
import { bound, MAX_FIELD_BYTES } from './views.ts';

const MAX_LINES = 60;

const pad = (number: number, width = 2): string => String(number).padStart(width, '0');

/** Local time with its zone: 2026-01-02 15:04:05 -0700. Text that is not a time is shown as it is. */
export function formatTime(rfc3339: string, { milliseconds = false } = {}): string {
  const at = new Date(rfc3339);
  if (Number.isNaN(at.getTime())) return sanitize(rfc3339);
  const east = -at.getTimezoneOffset();
  const zone = `${east < 0 ? '-' : '+'}${pad(Math.floor(Math.abs(east) / 60))}${pad(Math.abs(east) % 60)}`;
  const date = `${at.getFullYear()}-${pad(at.getMonth() + 1)}-${pad(at.getDate())}`;
  const time = `${pad(at.getHours())}:${pad(at.getMinutes())}:${pad(at.getSeconds())}`;
  return `${date} ${time}${milliseconds ? `.${pad(at.getMilliseconds(), 3)}` : ''} ${zone}`;
}

export interface FormatOptions {
  /** The database, for the "decide with" line. Without it, that line is left out. */
  readonly db?: string;
  /** Cuts nothing. */
  readonly full?: boolean;
}

interface Section {
  readonly heading: string;
  readonly value: Json;
  /** Whether text of many lines, such as a diff, is laid out as lines. */
  readonly asLines?: boolean;
}

function textLines(text: string, full: boolean): string[] {
  const lines = (full ? text : cutMiddle(text, MAX_FIELD_BYTES)).replace(/\n$/, '').split('\n');
  const shown = lines.map((line) => `| ${line.split('\t').map(sanitize).join('\t')}`);
  if (!full && shown.length > MAX_LINES) {
    shown.splice(MAX_LINES / 2, shown.length - MAX_LINES, `…[${shown.length - MAX_LINES} lines omitted]…`);
  }
  return shown;
}

function formatSection({ heading, value, asLines }: Section, full: boolean): { lines: string[]; cut: boolean } {
  if (value === null) return { lines: [], cut: false };
  const fields = Object.entries(isObject(value) ? value : { value });
  const shown = full ? fields : fields.slice(0, 100);
  let cut = shown.length < fields.length;
  const lines = shown.flatMap(([name, field]) => {
    const stored = JSON.stringify(field);
    const bounded = full ? stored : JSON.stringify(bound(field, 1));
    const multiline = asLines && typeof field === 'string' && field.includes('\n');
    const body = multiline ? textLines(field, full) : [sanitize(bounded)];
    cut ||= bounded !== stored || (!full && body.length > MAX_LINES);
    const label = `  ${sanitize(full ? name : cutMiddle(name, 200))} (${Buffer.byteLength(stored)} bytes)`;
    return [label, ...body.map((line) => `    ${line}`)];
  });
  if (shown.length < fields.length) lines.push(`  …[${fields.length - shown.length} more fields omitted]`);
  return { lines: [heading, ...(fields.length > 0 ? lines : ['  (none)'])], cut };
}

/** `agentrt` aimed at `db`, as a shell would need it typed. */
export function commandFor(location: string): string {
  const db = withoutPassword(location);
  return `agentrt -db ${/["$`\\!]/.test(db) ? shellWord(db) : `"${db}"`}`;
}

function signedSoFar({ signatures }: Approval): string {
  const names = signatures.map(({ by, answer }) => (answer === 'approve' ? by : `${by} (${answer})`));
  return names.length > 0 ? `; signed so far by ${names.join(', ')}` : '';
}

/** The block that an operator reads before deciding. Its last line holds only our own text. */
export function formatApproval(approval: Approval, { db, full = false }: FormatOptions = {}): string {
  const { expiresAt, unread, reason, interrupted, quorum = null, agentReason = null, originalArgs = null } = approval;
  const [id, runId, kind, tool] = [approval.id, approval.runId, approval.kind, approval.tool].map(sanitize);
  const sections = [
    {
      heading: `arguments (${originalArgs === null ? 'the tool call the model made' : 'as an approver AMENDED them'}; one field per line, byte count is the field's own size)`,
      value: approval.args,
    },
    { heading: 'before the amendment (these will not run)', value: originalArgs },
    { heading: 'context (who asks and for whom, as the caller said)', value: approval.context },
    {
      heading: "presentation (supplied by the consumer's policy; it may contain model-chosen text)",
      value: approval.presentation,
      asLines: true,
    },
  ].map((section) => formatSection(section, full));
  const command = db === undefined ? undefined : sanitize(commandFor(db));
  const hasGrant = quorum !== null && approval.signatures.some(({ grants }) => grants);
  const signing = quorum === null ? '' : ' -key YOUR_SSH_KEY';
  return [
    `APPROVAL WAITING  ${id}`,
    `kind    ${kind}`,
    `tool    ${tool}`,
    reason !== null && `reason  ${sanitize(reason)}`,
    quorum !== null && `needs   ${sanitize(describeQuorum(quorum) + signedSoFar(approval))}`,
    expiresAt !== null && `expires ${formatTime(expiresAt)}`,
    unread !== null && `unread  ${sanitize(unread)}`,
    agentReason !== null && `the model's reason (its own words, which nothing checks)\n  ${sanitize(agentReason)}`,
    ...sections.flatMap(({ lines }) => lines),
    command && sections.some(({ cut }) => cut) && `read all of it with: ${command} show ${runId} -full`,
    command && `decide with: ${command} approve ${runId} -approval ${id}${signing}`,
    command &&
      hasGrant &&
      `or, to join in the standing grant that was proposed: ${command} grant ${runId} -for TIME${signing}`,
    command &&
      interrupted &&
      `or, to run nothing: ${command} resolve ${runId} -approval ${id}${signing} -happened (or -not-happened)`,
    `----- end of approval ${id} for tool ${tool} -----`,
  ]
    .filter((line) => typeof line === 'string')
    .join('\n');
}
