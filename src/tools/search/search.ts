import { MAX_OUTPUT_BYTES, objectSchema, type Builtin } from '../builtin.ts';
import { GLOB_SCHEMA, judgeWalk } from '../files/read.ts';
import { filterOf, walk } from '../files/walk.ts';
import { searchableText, workspaceOf } from '../files/workspace.ts';
import { isQuestion } from './english.ts';
import { rankingFor } from './ranking.ts';
import { firstMatch, termsOf, type Term } from './terms.ts';

const MAX_FILE_MIB = 2;

interface SearchResult {
  /** Best first. */
  readonly passages: readonly {
    readonly path: string;
    readonly start_line: number;
    readonly end_line: number;
    /** The share of the query's words that it holds, from 0 to 1, with rare words counting more. */
    readonly coverage: number;
    /** Its words that matched. */
    readonly words: readonly string[];
    readonly text: string;
  }[];
  /** The query's words that no file holds. */
  readonly missing_words?: readonly string[];
  readonly files_searched: number;
  /** Binary, unreadable or over 2 MiB. */
  readonly files_skipped: number;
  readonly more?: string;
}

/** The words of the query that `text` holds, each in the form that it has there. */
function matchesIn(text: string, terms: readonly Term[]): string[] {
  const matches = new Map<string, string>();
  for (const term of terms) {
    const match = term.word !== undefined && !matches.has(term.word) && firstMatch(term, text);
    if (term.word && match) matches.set(term.word, match);
  }
  return [...matches.values()];
}

export const search: Builtin<{ query: string; glob: string; exclude?: string[]; limit: number; offset?: number }> = {
  name: 'search',
  description:
    'Find the passages that best match a question, some words, an identifier or an exact phrase. Not a regular expression.',
  input: objectSchema(
    { query: { type: 'string', minLength: 1 } },
    {
      glob: GLOB_SCHEMA,
      exclude: {
        type: 'array',
        maxItems: 20,
        items: { type: 'string', minLength: 1, maxLength: 1024 },
        description: 'Globs of files to leave out',
      },
      limit: { type: 'integer', minimum: 1, maximum: 50, default: 8 },
      offset: { type: 'integer', minimum: 0, maximum: 950 },
    },
  ),
  effect: 'read_only',
  risk: 'low',
  uses: ['read'],
  judge: judgeWalk,
  async execute({ query, glob, exclude = [], limit, offset = 0 }, scope, { signal }): Promise<SearchResult> {
    const workspace = workspaceOf(scope);
    const asked = query.slice(0, 4000);
    const terms = termsOf(asked);
    const ranking = rankingFor(terms, isQuestion(asked));
    const counts = { files_searched: 0, files_skipped: 0 };
    const unwanted = exclude.map((one) => filterOf(workspace, one));
    for await (const path of walk(workspace, filterOf(workspace, glob), signal)) {
      if (unwanted.some((filter) => filter.match(path) !== undefined)) continue;
      const text = searchableText(workspace, path, MAX_FILE_MIB);
      counts[text === undefined ? 'files_skipped' : 'files_searched']++;
      if (text !== undefined) ranking.add(path, text);
    }

    const { hits, total, missing } = ranking.finish();
    let bytes = 0;
    const passages = hits
      .slice(offset, offset + limit)
      .map(({ path, passage, coverage }) => {
        const text = (searchableText(workspace, path, MAX_FILE_MIB) ?? '')
          .slice(passage.start, passage.end)
          .trimEnd()
          .toWellFormed();
        const lines = { start_line: passage.startLine, end_line: passage.endLine };
        return { path, ...lines, coverage: Math.round(coverage * 100) / 100, words: matchesIn(text, terms), text };
      })
      .filter(({ text }) => (bytes += Buffer.byteLength(text)) <= MAX_OUTPUT_BYTES);
    const next = offset + passages.length;
    const more = `${total - next} weaker passages match; narrow the glob, or call again with offset ${next}`;
    return {
      passages,
      ...(missing.length > 0 && { missing_words: missing }),
      ...counts,
      ...(next < total && { more }),
    };
  },
};
