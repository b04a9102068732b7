// The SDK's stdio transport, adjusted so that the numbers in a reply keep their digits.
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { ReadBuffer, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { withExactNumbers } from './exact-numbers.ts';
import type { CommandTarget } from './target.ts';

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

class ExactReadBuffer extends ReadBuffer {
  #unended: Buffer[] = [];
  #unendedBytes = 0;

  constructor() {
    super({ maxBufferSize: Infinity });
  }

  override append(chunk: Buffer): void {
    const end = chunk.lastIndexOf('\n') + 1;
    if (end > 0) {
      const lines = Buffer.concat([...this.#unended, chunk.subarray(0, end)]).toString();
      [this.#unended, this.#unendedBytes] = [[], 0];
      super.append(Buffer.from(lines.split('\n').map(withExactNumbers).join('\n')));
    }
    this.#unendedBytes += chunk.length - end;
    if (this.#unendedBytes > MAX_MESSAGE_BYTES) throw new Error('it sent a message of over 64 MiB');
    this.#unended.push(chunk.subarray(end));
  }
}

export function stdioTransport(target: CommandTarget, folder: string, onStderrLine: (line: string) => void): Transport {
  const transport = new StdioClientTransport({
    ...target,
    args: [...target.args],
    cwd: resolve(folder, target.cwd),
    stderr: 'pipe',
  });
  createInterface({ input: transport.stderr as Readable }).on('line', onStderrLine);
  // The SDK has no option for this, and finds out a server's revision safely only with its own class.
  return Object.assign(transport, { _readBuffer: new ExactReadBuffer() });
}
