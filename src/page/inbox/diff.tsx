import type { VNode } from 'preact';
import { sanitize } from '../../core/text.ts';
import type { DiffLine, FileDiff } from '../../web/protocol.ts';
import { count } from '../common/format.ts';
import { ShowAll } from '../common/value.tsx';

const MAX_LINES = 150;
const MAX_CHARACTERS = 15_000;
const FIRST_LINES = 12;
const FIRST_CHARACTERS = 200;
/** Past this, a file is one block of text, which a browser lays out quickly. */
const MAX_LINES_LAID_OUT = 5000;
const SIGNS = { added: '+', removed: '-', same: ' ', note: '' };

const keepingTabs = (text: string): string => text.split('\t').map(sanitize).join('\t');

export function isLongDiff(files: readonly FileDiff[]): boolean {
  const lines = files.flatMap((file) => file.lines);
  return lines.length > MAX_LINES || lines.reduce((sum, { text }) => sum + text.length, 0) > MAX_CHARACTERS;
}

const Line = ({ line: { kind, text, old_number: oldNumber, new_number: newNumber } }: { line: DiffLine }): VNode => (
  <div class={`line ${kind}`}>
    <span class="number" aria-hidden="true">
      {newNumber ?? oldNumber}
    </span>
    <span class="sign">{SIGNS[kind]}</span>
    <code>{keepingTabs(text)}</code>
  </div>
);

function File({ file, onShowAll }: { file: FileDiff; onShowAll: (() => void) | undefined }): VNode {
  const { path, change, remarks, added, removed, lines } = file;
  const isCut = onShowAll && (lines.length > FIRST_LINES || lines.some(({ text }) => text.length > FIRST_CHARACTERS));
  const shown = isCut
    ? lines.slice(0, FIRST_LINES).map((line) => ({ ...line, text: line.text.slice(0, FIRST_CHARACTERS) }))
    : lines;
  // The numbers beside the lines say all that the first hunk's header does.
  const skipped = Number(/^@@ [-+\d, ]+ @@$/.test(shown[0]?.text ?? '') && shown[0]?.kind === 'note');
  return (
    <div class="file">
      <div class="file-name">
        <code>{sanitize(path) || 'Changes'}</code>
        {change !== 'changed' && (
          <span class={`pill ${change === 'created' ? 'good' : 'bad'}`}>
            {change === 'created' ? 'new file' : 'deleted'}
          </span>
        )}
        {remarks.map((remark) => (
          <span class="pill warn">{sanitize(remark)}</span>
        ))}
        {added + removed > 0 && (
          <span class="counts">
            <span class="plus">+{added}</span> <span class="minus">−{removed}</span>
          </span>
        )}
      </div>
      {shown.length > MAX_LINES_LAID_OUT ? (
        <pre>{shown.map(({ kind, text }) => SIGNS[kind] + keepingTabs(text)).join('\n')}</pre>
      ) : (
        shown.slice(skipped).map((line) => <Line line={line} />)
      )}
      {isCut && <ShowAll onClick={onShowAll}>Show all {count(lines.length, 'line')}</ShowAll>}
    </div>
  );
}

/** While `onShowAll` is given, a long diff shows only the start of each file. */
export function Diff({ files, onShowAll }: { files: readonly FileDiff[]; onShowAll: (() => void) | undefined }): VNode {
  const cutting = isLongDiff(files) ? onShowAll : undefined;
  return (
    <>
      {files.map((file) => (
        <File file={file} onShowAll={cutting} />
      ))}
    </>
  );
}
