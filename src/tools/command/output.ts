// What is kept of a command's output: a short form for the result, and far more for `read_output`.
import type { Readable } from 'node:stream';
import { MAX_OUTPUT_BYTES } from '../builtin.ts';

/** Of each stream, the result has this much of the start and this much of the end. */
const SHORT_END_BYTES = MAX_OUTPUT_BYTES / 4;
/** The same for the whole output. */
const WHOLE_END_BYTES = 2 * 1024 * 1024;

export interface Output {
  readonly short: string;
  readonly whole: string;
}

/** The two ends of `kept`, which holds the start and the end of a stream of `size` bytes. */
function endsOf(kept: Buffer, size: number, endBytes: number): string {
  const omitted = size - 2 * endBytes;
  if (omitted <= 0) return kept.toString();
  return `${kept.toString('utf8', 0, endBytes)}\n…[${omitted} bytes omitted]…\n${kept.subarray(-endBytes).toString()}`;
}

/** Reads a stream in bounded memory. Gives the function to call once it has ended. */
export function collect(stream: Readable | null): () => Output {
  let chunks: Buffer[] = [];
  let [size, heldBytes] = [0, 0];
  stream?.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    heldBytes += chunk.length;
    if (heldBytes < 4 * WHOLE_END_BYTES) return;
    const held = Buffer.concat(chunks);
    chunks = [held.subarray(0, WHOLE_END_BYTES), held.subarray(-WHOLE_END_BYTES)];
    heldBytes = 2 * WHOLE_END_BYTES;
  });
  return () => {
    const kept = Buffer.concat(chunks);
    return { short: endsOf(kept, size, SHORT_END_BYTES), whole: endsOf(kept, size, WHOLE_END_BYTES) };
  };
}

/** Both streams as one text, each under its name. */
export function joinStreams(streams: { stdout: string; stderr: string }): string {
  return Object.entries(streams)
    .map(([name, text]) => (text === '' ? '' : `[${name}]\n${text}${text.endsWith('\n') ? '' : '\n'}`))
    .join('');
}
