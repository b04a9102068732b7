// Pushes through an ntfy server. A push replaces, and a deletion withdraws, the one with the same sequence id.
import { clip, isObject, messageOf, parseJson, sha256 } from '../core/index.ts';
import { httpFetch } from '../http/index.ts';
import { TIMEOUT_MS, type Channel, type Notice } from './notice.ts';

export const NTFY_TOKEN = 'AGENTRT_NTFY_TOKEN';
const PRIORITY = { silent: 2, usual: 3, high: 4 };

/** `url` ends in its topic. On a public server that is as good as a password, so no report names it. */
export function ntfyChannel(url: URL, token: string | undefined): Channel {
  const topic = url.pathname.split('/').at(-1);

  async function request(method: string, to: URL | string, body?: object): Promise<void> {
    const response = await httpFetch(to, {
      method,
      headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error: unknown) => {
      throw new Error(`cannot reach it (${messageOf((error as Error).cause ?? error)})`, { cause: error });
    });
    const answer = parseJson(await response.text());
    // An older server has no way to withdraw a push.
    if (response.ok || (method === 'DELETE' && response.status === 404)) return;
    const said = isObject(answer) && typeof answer['error'] === 'string' ? ` (${clip(answer['error'], 200)})` : '';
    const wayOut = response.status === 401 || response.status === 403 ? `; check ${NTFY_TOKEN}` : '';
    throw new Error(`it answered ${response.status}${said}${wayOut}`);
  }

  async function publish({ id, title, body, link }: Notice, priority: number): Promise<string> {
    await request('POST', new URL('.', url), { topic, sequence_id: id, title, message: body, click: link, priority });
    return id;
  }

  return {
    key: `ntfy ${sha256(url.href)}`,
    label: `ntfy at ${url.host}`,
    show: (notice) => publish(notice, notice.isUrgent ? PRIORITY.high : PRIORITY.usual),
    update: (notice) => publish(notice, PRIORITY.silent),
    withdraw: ({ id }, handle) => request('DELETE', `${url.href}/${encodeURIComponent(handle ?? id)}`),
  };
}
