// The SDK's client, adjusted so that replies arrive whole.
import { Client, type RequestOptions, type StandardSchemaV1, type Transport } from '@modelcontextprotocol/client';
import manifest from '../../package.json' with { type: 'json' };
import type { Endpoint } from './config.ts';
import { HttpTransport, RELAYED_METHODS } from './http.ts';
import { Login } from './logins.ts';
import { stdioTransport } from './stdio.ts';
import { expanded } from './target.ts';

export const IDENTITY = { name: 'agentrt-proxy', version: manifest.version };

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
    for (const method of RELAYED_METHODS) this.acceptResultType(method, 'complete');
  }

  // Overridden, not called directly, because `callTool` is what mirrors arguments into HTTP headers.
  override request(request: { method: string; params?: Record<string, unknown> }, ...rest: unknown[]): Promise<never> {
    const given = RELAYED_METHODS.includes(request.method) ? [UNCHECKED_RESULT, rest.at(-1)] : rest;
    return super.request(request, ...(given as [StandardSchemaV1, RequestOptions])) as Promise<never>;
  }
}

export function transportFor(endpoint: Endpoint, onStderrLine: (line: string) => void): Transport {
  const target = expanded(endpoint.target);
  return 'url' in target
    ? new HttpTransport(target, Login.of(endpoint))
    : stdioTransport(target, endpoint.folder, onStderrLine);
}
