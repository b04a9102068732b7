import { clip, isObject, type Agent, type AgentInput, type Decision, type Step } from '../core/index.ts';
import type { Reply } from './reply.ts';

const MAX_QUOTES = 3;
const MAX_SEARCHES = 5;
const PASSAGES_A_SEARCH = 20;
const MAX_QUERY_LENGTH = 4000;
/** The share of the question's words that a passage must hold. No passage holds most of a long text's. */
const leastCoverage = (question: string): number => (question.split(/\s+/, 30).length < 20 ? 0.4 : 0.15);
/** Against the best passage. */
const LEAST_RELATIVE_COVERAGE = 0.75;

/** What it wrote itself repeats the question word for word, and would outrank every source. */
const OWN_WORDS = /^notes\/.*-[0-9a-f]{8}\.md$|\/memory(\.log|\.archive)?\.md$/;

/** The part of the search tool's result that is used here. */
interface Found {
  readonly passages: readonly Passage[];
  readonly files_searched: number;
  readonly more?: string;
}

interface Passage {
  readonly path: string;
  readonly start_line: number;
  readonly end_line: number;
  readonly coverage: number;
  readonly text: string;
}

const call = (tool: string, args: object, reason: string): Decision => ({ kind: 'tool_call', tool, args, reason });
const complete = (result: Reply): Decision => ({ kind: 'complete', result });
const noAnswer = (rationale: string): Decision => complete({ answer: null, rationale, refs: [] });
const refOf = ({ path, start_line }: Passage): string => `${path}:${start_line}`;
const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

function bestOf(sources: readonly Passage[], question: string): Passage[] {
  const relevant = sources.filter(({ coverage }) => coverage >= leastCoverage(question));
  const floor = (relevant[0]?.coverage ?? 0) * LEAST_RELATIVE_COVERAGE;
  return relevant
    .filter(({ text, coverage }, at) => coverage >= floor && relevant.findIndex((other) => other.text === text) === at)
    .slice(0, MAX_QUOTES);
}

/** The passage as `read` gave it, unless that is whole lines of which the passage is a small part. */
function quoteOf(passage: Passage, read: Step | undefined): string {
  const fresh = isObject(read?.result) ? read.result['text'] : undefined;
  const text = typeof fresh === 'string' && fresh.length < 2 * passage.text.length ? fresh : passage.text;
  return `From ${refOf(passage)}\n${text.trimEnd().replace(/\r/g, '').replace(/^/gm, '> ').replace(/ +$/gm, '')}`;
}

function notePath(question: string, runId: string): string {
  const words = question
    .slice(0, 200)
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['note'];
  return `notes/${words.slice(0, 8).join('-').slice(0, 60)}-${runId.slice(0, 8)}.md`;
}

function fateOfNote(path: string, { status, message }: Step): string {
  return status === 'done'
    ? `Filed as ${path}.`
    : `The note was not filed (${status}${message ? `: ${message}` : ''}).`;
}

function decide({ run, steps, tools }: AgentInput): Decision {
  const has = (tool: string): boolean => tools.some(({ name }) => name === tool);
  const stepsOf = (name: string): Step[] => steps.filter(({ tool }) => tool === name);
  if (!has('search')) return noAnswer('The builtin model needs the search tool; add it to `tools` in AGENT.md.');

  const searches = stepsOf('search');
  const refused = searches.find(({ status }) => status !== 'done');
  if (refused) return noAnswer(`The search did not run: ${refused.message}`);
  const results = searches.map(({ result }) => result as unknown as Found);
  const passages = results.flatMap((result) => result.passages);
  const sources = passages.filter(({ path }) => !OWN_WORDS.test(path));
  const last = results.at(-1);
  if (!last || (sources.length < MAX_QUOTES && last.more && searches.length < MAX_SEARCHES)) {
    const args = { query: clip(run.goal, MAX_QUERY_LENGTH), limit: PASSAGES_A_SEARCH };
    return call('search', last ? { ...args, offset: passages.length } : args, 'find passages about the question');
  }

  const best = bestOf(sources, run.goal);
  const searched = plural(last.files_searched, 'file');
  if (best.length === 0) {
    return noAnswer(
      `No passage in ${searched} matches. The builtin model goes by words alone; try those that the files use.`,
    );
  }
  const reads = stepsOf('read_file');
  const unread = has('read_file') ? best[reads.length] : undefined;
  if (unread) {
    const { path, start_line, end_line } = unread;
    return call('read_file', { path, start_line, end_line }, 'read a passage in order to quote it');
  }

  const answer = best.map((passage, at) => quoteOf(passage, reads[at])).join('\n\n');
  const rationale = `Quoted the ${best.length === 1 ? 'best match' : `${best.length} best matches`} in ${searched}; no language model was used.`;
  const refs = best.map(refOf);
  if (!has('write_file')) return complete({ answer, rationale, refs });
  const path = notePath(run.goal, run.id);
  const [filing] = stepsOf('write_file');
  if (filing) return complete({ answer, rationale: `${rationale} ${fateOfNote(path, filing)}`, refs });
  const content = `# ${clip(run.goal.trim().replace(/\s+/g, ' '), 200)}\n\n${answer}\n`;
  return call('write_file', { path, content }, 'file the answer as a note');
}

/** Answers with no language model: it searches, reads and quotes, and files a note if it has `write_file`. */
export const builtinAgent: Agent = { decide };
