// What the stand-ins for providers share.
import type { IncomingHttpHeaders } from 'node:http';

export const KEY = 'made-up-key';
/** Every reply costs this. The output includes 7 tokens of reasoning, and the input 60 read from the cache. */
export const USAGE = { inputTokens: 100, cachedInputTokens: 60, outputTokens: 10 };

export interface Seen {
  url: URL;
  headers: IncomingHttpHeaders;
  body;
}

/** A reply, in no provider's form. Each also has reasoning, with a signature. */
export interface Turn {
  text: string;
  calls: { id: string; name: string; args: object }[];
  thought: string;
  signature: string;
  stop?: 'cut_off' | 'refused';
}

export interface Dialect {
  /** The model setting. */
  model: string;
  env(url: string): Record<string, string>;
  keyIn(headers: IncomingHttpHeaders): unknown;
  /** Throws for a request that the provider would refuse. `given` are the turns that this stand-in has given. */
  check(request: Seen, given: Turn[]): void;
  sign?(body): string;
  capIn(body): number | undefined;
  events(turn: Turn, body): unknown[];
  plain(turn: Turn, body): object;
  error(status: number, message: string): object;
  /** An error in a stream, if it has another form there. */
  errorEvent?(message: string): object;
}

export function demand(condition: unknown, message: string): void {
  if (!condition) throw new Error(message);
}

export const halves = (text: string) => [text.slice(0, text.length / 2), text.slice(text.length / 2)].filter(Boolean);

export function checkTool(name: string, schema): void {
  demand(/^[\w-]{1,64}$/.test(name), `the tool name ${name} does not match the pattern`);
  demand(schema.type === 'object', 'a schema must be of type object');
  demand(!schema.anyOf && !schema.oneOf && !schema.allOf, 'a schema cannot have alternatives at the top');
}
