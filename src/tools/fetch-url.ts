import { clip, headBytes, messageOf } from '../core/index.ts';
import { httpFetch } from '../http/index.ts';
import { Denial, type Rules } from '../permissions/index.ts';
import { MAX_OUTPUT_BYTES, objectSchema, type Builtin } from './builtin.ts';

const MAX_REDIRECTS = 5;
const MAX_SKIPPED_BYTES = 8 * 2 ** 20;
const REDIRECTS = [301, 302, 303, 307, 308];

/** The URL, and the rule that allows it. */
function admit(rules: Rules, text: string, base?: URL): { url: URL; rule: string } {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Denial(`${clip(text, 200)} is not an http or https URL`);
  if (url.username || url.password) throw new Denial('a URL cannot hold a user name or password');
  return { url, rule: rules.network(url) };
}

/** Fetches a URL. Each redirect is checked against the permissions before it is followed. */
async function follow(rules: Rules, text: string, signal: AbortSignal): Promise<Response> {
  let { url } = admit(rules, text);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await httpFetch(url, { redirect: 'manual', signal }).catch((error: Error) => {
      throw new Error(`cannot fetch ${clip(url.href, 200)}: ${messageOf(error.cause ?? error)}`, { cause: error });
    });
    const location = response.headers.get('location');
    if (!REDIRECTS.includes(response.status) || location === null) return response;
    await response.body?.cancel();
    try {
      ({ url } = admit(rules, location, url));
    } catch (error) {
      throw new Error(`the redirect was not followed: ${messageOf(error)}`, { cause: error });
    }
  }
  throw new Error(`there are over ${MAX_REDIRECTS} redirects`);
}

/** At least `count` bytes of a body, if it has them, after decompression. The rest is never downloaded. */
async function firstBytes({ body }: Response, count: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= count) break;
  }
  return Buffer.concat(chunks);
}

/** Where HTML and XML declare their encoding. */
const DECLARED_IN_BODY = /<meta[^>]+charset\s*=\s*["']?([\w:.-]+)|^<\?xml[^>]+encoding\s*=\s*["']([\w:.-]+)/i;
const MARKS = { efbbbf: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };

/** The charset that a byte order mark, the header or the markup declares, in that order. */
function charsetOf(type: string, bytes: Buffer): string | undefined {
  const marked = Object.entries(MARKS).find(([mark]) => bytes.toString('hex', 0, 3).startsWith(mark))?.[1];
  const inBody = /html|xml/i.test(type) ? DECLARED_IN_BODY.exec(bytes.toString('latin1', 0, 1024)) : null;
  return marked ?? /;\s*charset\s*=\s*"?([^\s";]+)/i.exec(type)?.[1] ?? inBody?.[1] ?? inBody?.[2];
}

/** The body's text, or at least as much of it as makes `count` bytes of UTF-8. */
async function textOf(response: Response, count: number): Promise<{ text: string } | { problem: string }> {
  // UTF-16 takes two bytes where UTF-8 takes one.
  const bytes = await firstBytes(response, 2 * count + 8);
  const declared = charsetOf(response.headers.get('content-type') ?? '', bytes);
  try {
    const decoder = new TextDecoder(declared, { fatal: declared === undefined });
    // As a stream, which leaves out a character that is cut in two.
    const text = decoder.decode(bytes, { stream: true });
    return text.includes('\0') ? { problem: 'the body is not UTF-8 text: it holds NUL bytes' } : { text };
  } catch {
    const cause = declared ? `its charset ${clip(declared, 40)} is unknown` : 'it declares no other charset';
    return { problem: `the body is not UTF-8 text, and ${cause}` };
  }
}

export const fetchUrl: Builtin<{ url: string; skip_bytes?: number }> = {
  name: 'fetch_url',
  description: 'GET a web address, and get its status and text. If the text is cut, `more` says how to get the rest.',
  input: objectSchema(
    { url: { type: 'string', minLength: 1, maxLength: 8192 } },
    { skip_bytes: { type: 'integer', minimum: 0, maximum: MAX_SKIPPED_BYTES } },
  ),
  effect: 'read_only',
  risk: 'medium',
  timeoutMs: 60_000,
  uses: ['network'],
  judge: ({ url }, { rules }) => ({ outcome: 'allow', reason: admit(rules, url).rule }),
  async execute({ url, skip_bytes: skipped = 0 }, { rules }, { signal }) {
    const response = await follow(rules, url, signal);
    const head = { url: response.url, status: response.status, content_type: response.headers.get('content-type') };
    const decoded = await textOf(response, skipped + MAX_OUTPUT_BYTES + 4);
    if ('problem' in decoded) return { ...head, text: null, more: decoded.problem };
    const whole = Buffer.from(decoded.text).toString('utf8', skipped, skipped + MAX_OUTPUT_BYTES + 4);
    const text = headBytes(whole, MAX_OUTPUT_BYTES);
    return {
      ...head,
      text,
      ...(text !== whole && { more: `call again with skip_bytes ${skipped + Buffer.byteLength(text)}` }),
    };
  },
};
