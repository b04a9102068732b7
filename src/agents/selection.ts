import { clip } from '../core/index.ts';

export const MAX_MEMORY_LINES = 99;

const DECISION = /\b(decid|decision|agreed|chose|chosen|adopt|must\b|never\b|always\b|rejected|remember)/i;
const SELECTED = /^- \d{4}-\d\d-\d\d /;

function summaryLine(entry: string): string[] {
  const flat = entry.replace(/\n {2}(> ?)?/g, ' ');
  const [, day, question = ''] = /^\*\*(\d{4}-\d\d-\d\d)\S*\*\* Q: (.*)$/m.exec(flat) ?? [];
  const [answer = '', refs] = [/^A: (.*)$/m, /^Refs: (.*)$/m].map((form) => form.exec(flat)?.[1]);
  const decided = answer.split(/(?<=[.!?])\s+/).filter((sentence) => DECISION.test(sentence));
  const gist = clip((decided.length > 0 ? decided.join(' ') : answer).replace(/\s+/g, ' '), 300);
  return day ? [`- ${day} ${clip(question, 200)} => ${gist}${refs ? ` (${clip(refs, 200)})` : ''}`] : [];
}

function worthOf(line: string): number {
  if (!SELECTED.test(line)) return Infinity;
  if (DECISION.test(line)) return 3;
  if (line.includes(' => (none)')) return 0;
  return line.endsWith(')') ? 2 : 1;
}

/** A memory made without a model: what a person wrote, then decisions, then answers with references, the newest first. */
export function selectMemory(before: string, entries: readonly string[]): string {
  const earlier = before.trimEnd() === '' ? ['# Memory', ''] : before.trimEnd().split(/\r?\n/);
  const lines = [...earlier, ...entries.flatMap(summaryLine)];
  const lastSaid = new Map(lines.map((line, at) => [line.replace(SELECTED, ''), at]));
  return lines
    .map((line, at) => ({ line, at, worth: worthOf(line) }))
    .filter(({ line, at, worth }) => worth === Infinity || lastSaid.get(line.replace(SELECTED, '')) === at)
    .sort((a, b) => b.worth - a.worth || b.at - a.at)
    .filter(({ worth }, rank) => worth === Infinity || rank < MAX_MEMORY_LINES)
    .sort((a, b) => a.at - b.at)
    .map(({ line }) => line)
    .join('\n');
}
