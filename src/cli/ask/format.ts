import { counted, sanitize, sanitizeLines } from '../../core/index.ts';
import type { Answer, ShownCall, WorkDone } from '../../transport/index.ts';
import { dim, QUOTE, yellow } from '../shared/style.ts';

/** Text that could pass for a line of ours: a label, a list item, or the start of an approval. */
const LOOKS_LIKE_OURS = /^\W|^.{0,24}:|^(answer|rationale|refs|approv|agentrt)|\n/iu;

const indented = (text: string): string => sanitizeLines(text.trim()).replace(/\n(?!\n)/g, '\n  ');

/** Formats an answer so that no text of the agent's can pass for one of our headings or list items (G9). */
export function formatAnswer({ answer, rationale, refs }: Pick<Answer, 'answer' | 'rationale' | 'refs'>): string {
  const why = indented(rationale);
  return [
    `ANSWER: ${indented(answer ?? '(none)')}`,
    '',
    'RATIONALE:',
    ...(why === '' ? [] : [LOOKS_LIKE_OURS.test(why.normalize('NFKC')) ? `  ${why}` : why]),
    '',
    'REFS:',
    ...refs.map((ref) => `- ${sanitize(ref)}`),
  ].join('\n');
}

/** A call's line, which is yellow unless it went well, under what the model said of it. */
export function formatCall({ agent, tool, target, verdict, reason }: ShownCall): string {
  const line = sanitize(`${agent}: ${tool}${target && ` ${target}`}: ${verdict}`);
  const said = reason ? `${dim(QUOTE + sanitize(reason.replace(/\s+/g, ' ')))}\n` : '';
  return said + (verdict === 'allowed' || verdict === 'approved' ? line : yellow(line));
}

/** With commas. `toLocaleString` takes longer to load than the rest of a quick command. */
const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

function changesIn({ files, files_changed: count, other_changes: others }: WorkDone): string[] {
  const named = `${files.join(', ')}${count > files.length ? ` and ${count - files.length} more` : ''}`;
  const known = count > 0 ? [`changed ${named}`] : [];
  if (others > 0) return [...known, `${counted(others, 'call')} that may have changed ${count > 0 ? 'more' : 'files'}`];
  return count > 0 ? known : ['no files changed'];
}

function spendingIn({ input_tokens, cached_input_tokens, output_tokens, cost_usd }: WorkDone): string[] {
  if (input_tokens + output_tokens === 0) return ['no tokens'];
  const cached = cached_input_tokens > 0 ? ` (${grouped(cached_input_tokens)} cached)` : '';
  const cost = cost_usd === 0 ? 'cost unknown' : cost_usd < 0.0001 ? 'under $0.0001' : `$${cost_usd.toFixed(4)}`;
  return [`${grouped(input_tokens)} tokens in${cached}, ${grouped(output_tokens)} out`, cost];
}

/** The last line at a terminal. Without `work`, as for an answer that was collected before, it names only the run. */
export const formatWork = (runId: string, work: WorkDone | undefined): string =>
  dim(sanitize([`run ${runId}`, ...(work ? [...changesIn(work), ...spendingIn(work)] : [])].join(' | ')));
