// Where the page is. That follows the #, so every link is an ordinary one and the server has one page to serve.
import { Shared } from './shared.ts';

export interface Route {
  readonly parts: readonly string[];
  readonly query: URLSearchParams;
}

function currentRoute(): Route {
  const [, path = '', query] = /^#?\/?([^?]*)\??(.*)/s.exec(location.hash) ?? [];
  return { parts: path.split('/'), query: new URLSearchParams(query) };
}

export const route = new Shared(currentRoute());
addEventListener('hashchange', () => route.set(currentRoute()));

/** Leaves out the members that are empty. */
export function withQuery(path: string, members: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(members).filter(([, value]) => value || value === 0);
  return given.length === 0
    ? path
    : `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** With `replace`, the Back button skips the place that is left. */
export function goTo(link: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', link);
  route.set(currentRoute());
}

export const approvalLink = ({ run_id: runId, id }: { run_id: string; id: string }): string =>
  `#/approvals/${runId}/${id}`;

export const runLink = (runId: string, at: { step?: number; find?: string } = {}): string =>
  withQuery(`#/runs/${runId}`, at);
