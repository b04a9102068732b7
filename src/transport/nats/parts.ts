// A message over the server's `max_payload` is stored in parts, and a short record that names them takes its place.
import { sha256 } from '../../core/index.ts';
import type { Link } from './link.ts';
import { get, maxRecordBytes, put } from './records.ts';
import { subjectOf } from './subjects.ts';

const REFERENCE = /^\{"parts":(\d+),"key":"([\w-]+)"\}$/;

/** The text to store for `text`. Parts are named by their content, so that storing them again changes nothing. */
export async function pack(link: Link, text: string): Promise<string> {
  const [bytes, partBytes] = [Buffer.from(text), await maxRecordBytes(link)];
  if (bytes.length <= partBytes) return text;
  const [parts, key] = [Math.ceil(bytes.length / partBytes), `${sha256(text)}-${partBytes}`];
  for (let n = 0; n < parts; n++)
    await put(link, subjectOf('part', key, String(n)), bytes.subarray(n * partBytes, (n + 1) * partBytes));
  return JSON.stringify({ parts, key });
}

/** The text that `pack` stored. If a part is missing it is empty, which no reader takes for a valid message. */
export async function unpack(link: Link, stored: string): Promise<string> {
  const [, parts, key] = REFERENCE.exec(stored) ?? [];
  if (key === undefined) return stored;
  const pieces: Uint8Array[] = [];
  for (let n = 0; n < Number(parts); n++) {
    const part = await get(link, subjectOf('part', key, String(n)));
    if (!part) return '';
    pieces.push(part.bytes);
  }
  return Buffer.concat(pieces).toString();
}
