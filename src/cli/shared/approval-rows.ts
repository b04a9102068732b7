// An approval for a person at a terminal: what decides it first, and once.
import { argumentWords, clip, isObject, type CapRoom, type Json } from '../../core/index.ts';
import { formatTime } from '../../operator/index.ts';
import type { DiffLine, Explanation, FileDiff, Origin } from '../../operator/inbox/index.ts';
import { hanging, plain, quotedRows, rowsOf, valueRows, type Style } from './rows.ts';
import { bold, dim, green, red, yellow } from './style.ts';

const LABEL_COLUMNS = 8;
/** The request is not what is approved, so its start will do. */
const MAX_REQUEST_CHARACTERS = 300;
const SIGNS: Record<DiffLine['kind'], [sign: string, style: Style]> = {
  added: ['+', green],
  removed: ['-', red],
  same: [' ', plain],
  note: [' ', dim],
};

export interface Layout {
  readonly columns: number;
  /** Also the arguments that a diff or a command stands for, and the whole context. */
  readonly full?: boolean;
  /** The reader has just typed the request, unless another agent did. */
  readonly knowsRequest?: boolean;
}

/** As much of an id as a decision takes. */
export const shortId = (id: string): string => id.slice(0, 12);

/** A line of ours that begins in the margin. Its further rows do not, since they may begin with another's words. */
function heading(text: string, columns: number, style: Style): string[] {
  return rowsOf(text, columns - 2).map((row, index) => style(index === 0 ? row : `  ${row}`));
}

function labelled(label: string, text: string | null | false, columns: number, style = plain): string[] {
  return text ? hanging(label.padEnd(LABEL_COLUMNS), text, columns, style) : [];
}

function diffRows(files: readonly FileDiff[], columns: number): string[] {
  return files.flatMap(({ path, change, remarks, added, removed, lines }) => {
    const counts = [added > 0 && `+${added}`, removed > 0 && `-${removed}`].filter(Boolean).join(' ');
    const facts = [change !== 'changed' && change, ...remarks, counts].filter(Boolean).join(', ');
    // The one hunk of a whole file has no place to give.
    const shown =
      change === 'changed' ? lines : lines.filter(({ kind, text }) => !(kind === 'note' && text.startsWith('@@')));
    return [
      ...(path === '' ? [] : hanging('  ', facts ? `${path} (${facts})` : path, columns, bold)),
      ...shown.flatMap(({ kind, text }) => {
        const [sign, style] = SIGNS[kind];
        return rowsOf(text, columns - 4).map((row, index) => style(`  ${sign}${index === 0 ? ' ' : '>'}${row}`));
      }),
    ];
  });
}

function argumentsOf({ fields }: Explanation, full = false): [string, Json][] {
  return fields.flatMap(({ name, value, decides }) =>
    value !== undefined && (decides || full) ? [[name, value]] : [],
  );
}

function alarmRows(explanation: Explanation, columns: number): string[] {
  const { in_doubt: inDoubt, interrupted_because: because, warnings, unread } = explanation;
  const why = because ?? 'the same call was sent before, and its outcome is unknown';
  const doubt = `It may already have happened: ${why}. Approving runs it again.`;
  return [
    ...(inDoubt ? heading(`IN DOUBT. ${doubt}`, columns, yellow) : []),
    ...(unread === null ? [] : heading(`It cannot be decided: ${unread}`, columns, red)),
    ...warnings.flatMap((warning) => labelled('warning', warning, columns, yellow)),
  ];
}

function callRows(explanation: Explanation, { columns, full }: Layout): string[] {
  const { headline, diff, command, details, fields } = explanation;
  const { who, verb, action, text } = headline;
  const isSaidBelow = command !== null || action.startsWith('call ');
  const originals = fields.flatMap(({ name, original }): [string, Json][] =>
    original === undefined ? [] : [[name, original]],
  );
  return [
    ...heading(isSaidBelow ? `${who} ${verb} ${command === null ? action : 'run a command'}` : text, columns, bold),
    ...alarmRows(explanation, columns),
    ...(command?.split('\n').flatMap((line, index) => hanging(index === 0 ? '  $ ' : '  > ', line, columns, bold)) ??
      []),
    ...valueRows([...argumentsOf(explanation, full), ...details], columns),
    ...diffRows(diff ?? [], columns),
    ...(originals.length > 0
      ? heading('An approver amended it. These were asked for, and will not run:', columns, yellow)
      : []),
    ...valueRows(originals, columns),
  ];
}

function sourceOf(origin: Origin, ownRunId: string): string {
  switch (origin.source) {
    case 'request':
      return "in the person's own request";
    case 'result': {
      const run = origin.run_id === ownRunId ? '' : ` of run ${shortId(origin.run_id)}`;
      return `NOT in the request; first seen in what ${origin.tool} returned, at step ${origin.step_index}${run}`;
    }
    case 'approver':
      return 'put in by an approver';
    case 'model':
      return 'from the model; in no request or result';
    case 'unknown':
      return 'not known';
  }
}

const isSuspect = (origin: Origin): boolean => origin.is_suspect;

const untracedRows = ({ has_untraced: hasUntraced }: Explanation, columns: number): string[] =>
  labelled('origin', hasUntraced && 'it has too many values, so not all were traced', columns, yellow);

function originRows(origins: readonly Origin[], runId: string, columns: number): string[] {
  // Of a gate's call nothing is known, and a row for each value would only say that again.
  if (origins.every(({ source }) => source === 'unknown')) return [];
  const groups = new Map<string, Origin[]>();
  for (const origin of origins) {
    const source = sourceOf(origin, runId);
    groups.set(source, [...(groups.get(source) ?? []), origin]);
  }
  return [...groups].flatMap(([source, group]) => {
    const values = [...new Set(group.map(({ value }) => clip(value, 200)))].join(', ');
    return labelled('origin', `${values}: ${source}`, columns, group.some(isSuspect) ? yellow : plain);
  });
}

function quorumWords({ needs, signed }: NonNullable<Explanation['quorum']>): string {
  const names = signed.map(({ by, answer }) => (answer === 'approve' ? by : `${by} (${answer.replaceAll('_', ' ')})`));
  return `${needs}; ${names.length > 0 ? `signed so far by ${names.join(', ')}` : 'nobody has signed yet'}`;
}

function capRows({ cap, max, used, amount }: CapRoom, columns: number): string[] {
  const left = Number((max - used - amount).toFixed(6));
  const after = left < 0 ? `which is ${-left} too much` : `which leaves ${left}`;
  return labelled(
    'cap',
    `${cap}: ${used} is used, and this adds ${amount}, ${after}`,
    columns,
    left < 0 ? yellow : plain,
  );
}

/** The request, and whatever else the caller said of the call. An agent's context only repeats who asked it what. */
function askerRows({ owner, request, context }: Explanation, { columns, full, knowsRequest }: Layout): string[] {
  const isAgents = owner.startsWith('agent/') && request !== null && isObject(context);
  const from = isAgents && context['from'] !== 'human' ? context['from'] : undefined;
  const asked = request && clip(request.replace(/\s+/g, ' '), MAX_REQUEST_CHARACTERS);
  const isKnown = knowsRequest === true && from === undefined;
  return [
    ...labelled(
      'request',
      !isKnown && asked && (typeof from === 'string' ? `(from ${from}) ${asked}` : asked),
      columns,
    ),
    ...labelled('context', context !== null && (full === true || !isAgents) && JSON.stringify(context), columns),
  ];
}

function groundRows(explanation: Explanation, layout: Layout): string[] {
  const { origins, run_id: runId, rule, quorum, caps, expires_at: expires, model_reason: reason } = explanation;
  const { columns } = layout;
  return [
    ...askerRows(explanation, layout),
    ...originRows(origins, runId, columns),
    ...untracedRows(explanation, columns),
    ...labelled('rule', rule, columns),
    ...labelled('needs', quorum && quorumWords(quorum), columns),
    ...caps.flatMap((cap) => capRows(cap, columns)),
    ...labelled('expires', expires && formatTime(expires), columns),
    ...labelled('model', reason && 'says, and nothing checks it:', columns),
    ...(reason ? quotedRows(reason, ' '.repeat(LABEL_COLUMNS), columns) : []),
  ];
}

/** `call` is all that the call does, with nothing cut, and `grounds` what else bears on the decision. */
export function approvalRows(explanation: Explanation, layout: Layout): { call: string[]; grounds: string[] } {
  return { call: callRows(explanation, layout), grounds: groundRows(explanation, layout) };
}

/** Whether the headline has every argument whole. It leaves out objects and lines, and cuts what is long. */
function headlineSaysAll(explanation: Explanation): boolean {
  const { headline, fields, diff, command, details } = explanation;
  if (diff !== null || command !== null || details.length > 0 || headline.target.includes('…')) return false;
  const given = argumentsOf(explanation);
  const isWord = ([name, value]: [string, Json]): boolean =>
    argumentWords({ [name]: value }) !== '' && typeof value !== 'object';
  const words = given.map(([name, value]) => argumentWords({ [name]: value }));
  const isUnamended = fields.every(({ original }) => original === undefined);
  return isUnamended && given.every(isWord) && words.join(' ').length === headline.target.length;
}

/** For one of many: all that the call does, and of the grounds only those that should give pause. */
export function briefRows(explanation: Explanation, columns: number): string[] {
  const { headline, origins, run_id: runId, quorum } = explanation;
  return [
    ...(headlineSaysAll(explanation)
      ? [...heading(headline.text, columns, bold), ...alarmRows(explanation, columns)]
      : callRows(explanation, { columns })),
    ...originRows(origins.filter(isSuspect), runId, columns),
    ...untracedRows(explanation, columns),
    ...labelled('needs', quorum && quorumWords(quorum), columns),
  ];
}
