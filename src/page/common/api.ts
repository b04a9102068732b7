import type { Problem, Visitor } from '../../web/protocol.ts';
import { Shared } from './shared.ts';

const TOKEN = 'agentrt-token';

/** Undefined until the server has said. */
export const visitor = new Shared<Visitor | undefined>(undefined);

export class RequestError extends Error implements Problem {
  readonly code: string;

  constructor({ code, message }: Problem) {
    super(message);
    this.code = code;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

async function request<Reply>(path: string, init: RequestInit): Promise<Reply> {
  const headers = { 'content-type': 'application/json', 'x-agentrt-token': localStorage.getItem(TOKEN) ?? '' };
  let response: Response;
  let reply: unknown;
  try {
    response = await fetch(`/api/${path}`, { ...init, headers });
    reply = await response.json();
  } catch {
    throw new RequestError({ code: 'offline', message: 'The server cannot be reached.' });
  }
  if (response.ok) return reply as Reply;
  // A sign-in that fails leaves the session as it was.
  if (response.status === 401 && !path.startsWith('session/') && visitor.value?.session)
    visitor.set({ ...visitor.value, session: null });
  throw new RequestError((reply as { problem?: Problem }).problem ?? { code: 'offline', message: response.statusText });
}

export const get = <Reply>(path: string, signal?: AbortSignal): Promise<Reply> => request(path, { signal });

export const post = <Reply>(path: string, body: unknown = {}): Promise<Reply> =>
  request(path, { method: 'POST', body: JSON.stringify(body) });

export async function refreshVisitor(): Promise<void> {
  visitor.set(await get<Visitor>('session'));
}

export async function signIn(means: 'link' | 'passkey', proof: object): Promise<void> {
  const { token } = await post<{ token: string }>(`session/${means}`, proof);
  localStorage.setItem(TOKEN, token);
  await refreshVisitor();
}

export async function signOut(everywhere: boolean): Promise<void> {
  await post('sign-out', { everywhere });
  localStorage.removeItem(TOKEN);
  await refreshVisitor();
}
