// The SDK's client, adjusted so that replies arrive whole.
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { Client, type RequestOptions, type StandardSchemaV1, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import manifest from '../../package.json' with { type: 'json' };
import type { Endpoint } from './config.ts';
import { HttpTransport, TOOL_METHODS } from './http.ts';
import { expanded } from './target.ts';

export const IDENTITY = { name: 'agentrt-proxy', version: manifest.version };
export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

/** Some older servers never answer a request that they do not know. */
const PROBE_TIMEOUT_MS = 10_000;
const UNCHECKED_RESULT: StandardSchemaV1 = {
  '~standard': {
    version: 1,
    vendor: 'agentrt',
    validate(reply) {
      const { resultType, ...value } = reply as Record<string, unknown>;
      return { value };
    },
  },
};

/** The SDK's own checks would drop unknown fields from a result, and refuse a whole list over one malformed tool. */
export class RelayClient extends Client {
  constructor({ protocol }: Endpoint, onToolsChanged: () => void) {
    const mode = protocol === '2026-07-28' ? { pin: protocol } : protocol === 'auto' ? protocol : 'legacy';
    super(IDENTITY, {
      versionNegotiation: { mode, probe: { timeoutMs: PROBE_TIMEOUT_MS } },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onToolsChanged } },
    });
    for (const method of TOOL_METHODS) this.acceptResultType(method, 'complete');
  }

  // Overridden, not called directly, because `callTool` is what mirrors arguments into HTTP headers.
  override request(request: { method: string }, ...rest: unknown[]): Promise<never> {
    const given = TOOL_METHODS.includes(request.method) ? [UNCHECKED_RESULT, rest.at(-1)] : rest;
    return super.request(request, ...(given as [StandardSchemaV1, RequestOptions])) as Promise<never>;
  }
}

export function transportFor(endpoint: Endpoint, onStderrLine: (line: string) => void): Transport {
  const target = expanded(endpoint.target);
  if ('url' in target) return new HttpTransport(target.url, target.headers);
  const transport = new StdioClientTransport({
    ...target,
    args: [...target.args],
    cwd: resolve(endpoint.folder, target.cwd),
    stderr: 'pipe',
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  createInterface({ input: transport.stderr as Readable }).on('line', onStderrLine);
  return transport;
}
