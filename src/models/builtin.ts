import {
  clip,
  isObject,
  oneLine,
  type Agent,
  type AgentInput,
  type Decision,
  type RunInfo,
  type Step,
} from '../core/index.ts';
import { escapeGlob } from '../permissions/index.ts';
import { excerptOf, type Excerpt } from './excerpt.ts';
import type { Reply } from './reply.ts';

const MAX_QUOTES = 3;
const MAX_PASSAGES = 20;
const MAX_QUERY_LENGTH = 4000;
/** Lines read around a passage. Near the top, the file is read from its start, which shows where code fences open. */
const [LINES_BEFORE, LINES_AFTER] = [200, 30];
/** The share of the question's words that a passage must hold. */
const LEAST_COVERAGE = {
  usually: 0.35,
  /** Lower for a long question, since no passage holds most of its words. */
  ofLongText: 0.15,
  /** Higher for a passage that shares only one word, which is often chance. */
  byOneWord: 0.5,
  /** A question with words that no file has is probably about something else. */
  whenForeign: 0.7,
};
/** The least coverage of a further quote, as a share of the best passage's. */
const LEAST_RELATIVE_COVERAGE = 0.5;

const OWN_NOTES = `notes/*-${'[0-9a-f]'.repeat(8)}.md`;
/** Such a question has no word worth searching for. The top of the README answers it. */
const ASKS_FOR_OVERVIEW =
  /^\W*(what('s| is| does)|describe|explain|summari[sz]e|tell me about) (this|it|(this|the|our) (project|repo|repository|codebase))( (do|for|about))?\W*$/i;

/** The parts of the tools' results that are used here. */
interface Found {
  readonly passages: readonly Passage[];
  readonly missing_words?: readonly string[];
  readonly files_searched: number;
}
interface Lines {
  readonly path: string;
  readonly start_line: number;
  readonly end_line: number;
  readonly text: string;
}
interface Passage extends Lines {
  readonly coverage: number;
  readonly words?: readonly string[];
}

interface Quote extends Excerpt {
  readonly path: string;
}

/** Either what to do next, or what came of the steps so far. */
type Stage<T> = { readonly next: Decision } | T;

const call = (tool: string, args: object, reason: string): { next: Decision } => ({
  next: { kind: 'tool_call', tool, args, reason },
});
const complete = (result: Reply): Decision => ({ kind: 'complete', result });
const noAnswer = (rationale: string): { next: Decision } => ({ next: complete({ answer: null, rationale, refs: [] }) });
const plural = (count: number, one: string, many = `${one}s`): string => `${count} ${count === 1 ? one : many}`;
const asExcerpt = ({ start_line, end_line, text }: Lines): Excerpt => ({ start: start_line, end: end_line, text });
const has = ({ tools }: AgentInput, tool: string): boolean => tools.some(({ name }) => name === tool);
const stepsOf = ({ steps }: AgentInput, name: string): Step[] => steps.filter(({ tool }) => tool === name);

/** Globs of the agent's own notes and memory. They are not searched, as they repeat past questions word for word. */
function ownFiles({ context }: RunInfo): string[] {
  const agent = isObject(context) ? context['agent'] : undefined;
  const memory = typeof agent === 'string' ? [`*/${escapeGlob(agent)}/{memory,memory.log,memory.archive}.md`] : [];
  return [OWN_NOTES, ...memory];
}

function bestOf(sources: readonly Passage[], question: string, missing: readonly string[]): Passage[] {
  const isLong = question.split(/\s+/, 20).length === 20;
  const least = ({ words = [] }: Passage): number => {
    if (isLong && words.length > 1) return LEAST_COVERAGE.ofLongText;
    if (words.length <= 2 * missing.length) return LEAST_COVERAGE.whenForeign;
    return words.length > 1 ? LEAST_COVERAGE.usually : LEAST_COVERAGE.byOneWord;
  };
  const matching = sources.filter((passage) => passage.coverage >= least(passage));
  // An agent's own definition is quoted only where the project has nothing else to say.
  const proper = matching.filter(({ path }) => !path.endsWith('/AGENT.md'));
  const relevant = proper.length > 0 ? proper : matching;
  const floor = (relevant[0]?.coverage ?? 0) * LEAST_RELATIVE_COVERAGE;
  return relevant.filter(({ coverage }) => coverage >= floor).slice(0, MAX_QUOTES);
}

function search(input: AgentInput): Stage<{ best: Passage[]; searched: string }> {
  if (!has(input, 'search')) return noAnswer('The builtin model needs the search tool; add it to `tools` in AGENT.md.');
  const [step] = stepsOf(input, 'search');
  if (!step) {
    const args = { query: clip(input.run.goal, MAX_QUERY_LENGTH), exclude: ownFiles(input.run), limit: MAX_PASSAGES };
    return call('search', args, 'find passages about the question');
  }
  if (step.status !== 'done') return noAnswer(`The search did not run: ${step.message}`);
  const { passages, missing_words: missing = [], files_searched } = step.result as unknown as Found;
  const [best, searched] = [bestOf(passages, input.run.goal, missing), plural(files_searched, 'file')];
  if (best.length > 0) return { best, searched };
  const lacking = missing.length > 0 ? `, and none has "${clip(missing.slice(0, 5).join('" or "'), 200)}"` : '';
  return noAnswer(
    `I found no passage in ${searched} that matches${lacking}. The builtin model goes by words alone; try those that the files use.`,
  );
}

function quoteOf(passage: Passage, read: Step | undefined): Quote {
  const words = passage.words?.join(' ') ?? '';
  const lines = read?.status === 'done' ? (read.result as unknown as Lines) : undefined;
  const isProse = lines && lines.end_line >= passage.end_line && /\.(md|mdx|markdown|txt|rst)$/i.test(passage.path);
  return {
    path: passage.path,
    ...(isProse ? excerptOf(asExcerpt(lines), asExcerpt(passage), words) : asExcerpt(passage)),
  };
}

function findQuotes(input: AgentInput): Stage<{ quotes: Quote[]; how: string }> {
  const { goal } = input.run;
  const reads = stepsOf(input, 'read_file');
  if (has(input, 'read_file') && ASKS_FOR_OVERVIEW.test(goal)) {
    const readme = reads.shift();
    if (!readme)
      return call('read_file', { path: 'README.md', end_line: LINES_AFTER }, 'see how the project introduces itself');
    const top = readme.result as unknown as Lines | null;
    if (top?.text.trim())
      return { quotes: [quoteOf({ ...top, coverage: 1 }, readme)], how: 'Quoted the top of the README' };
  }
  const found = search(input);
  if ('next' in found) return found;
  const unread = has(input, 'read_file') ? found.best[reads.length] : undefined;
  if (unread) {
    const range = {
      start_line: unread.start_line > LINES_BEFORE ? unread.start_line : 1,
      end_line: unread.end_line + LINES_AFTER,
    };
    return call('read_file', { path: unread.path, ...range }, 'read around a passage in order to quote it');
  }
  const overlap = (a: Quote, b: Quote): boolean =>
    a.text === b.text || (a.path === b.path && a.start <= b.end && b.start <= a.end);
  const quotes = found.best
    .map((passage, at) => quoteOf(passage, reads[at]))
    .filter((quote, at, all) => all.findIndex((other) => overlap(quote, other)) === at);
  return {
    quotes,
    how: `Quoted the ${plural(quotes.length, 'best match', 'best matches').replace(/^1 /, '')} in ${found.searched}`,
  };
}

function notePath(question: string, runId: string): string {
  const words = question
    .slice(0, 200)
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['note'];
  return `notes/${words.slice(0, 8).join('-').slice(0, 60)}-${runId.slice(0, 8)}.md`;
}

function decide(input: AgentInput): Decision {
  const found = findQuotes(input);
  if ('next' in found) return found.next;
  const refs = found.quotes.map(({ path, start }) => `${path}:${start}`);
  const quoted = found.quotes.map(({ text }) =>
    text
      .trimEnd()
      .split(/\r?\n/)
      .map((line) => `> ${line}`.trimEnd())
      .join('\n'),
  );
  const answer = quoted.map((text, at) => `From ${refs[at]}\n${text}`).join('\n\n');
  const rationale = `${found.how}; no language model was used.`;
  if (!has(input, 'write_file')) return complete({ answer, rationale, refs });

  const { goal, id } = input.run;
  const path = notePath(goal, id);
  const [filing] = stepsOf(input, 'write_file');
  if (!filing) {
    const content = `# ${oneLine(goal, 200)}\n\n${answer}\n`;
    return call('write_file', { path, content }, 'file the answer as a note').next;
  }
  const why = [filing.status, filing.message].filter(Boolean).join(': ');
  const fate = filing.status === 'done' ? `Filed as ${path}.` : `The note was not filed (${why}).`;
  return complete({ answer, rationale: `${rationale} ${fate}`, refs });
}

/** Answers with no language model: it searches, reads and quotes, and files a note if it has `write_file`. */
export const builtinAgent: Agent = { decide };
