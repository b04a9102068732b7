// Reads a whole list from a server, however it pages.
import { isList, isObject, type Json, type JsonObject } from '../core/index.ts';

export const MAX_PAGES = 1000;
const MAX_REPEATED_PAGES = 5;

/**
 * The objects under `key` on every page, each once. `pageAt` gives nothing where the list turns out to have ended.
 * An empty cursor is a cursor like any other. Some servers mean the end by it, and some ignore the cursor that they are
 * sent, so the list also ends where it starts to repeat itself.
 */
export async function allPages(
  key: string,
  pageAt: (cursor: Json | undefined) => Promise<JsonObject | undefined>,
): Promise<{ items: JsonObject[]; isCut: boolean }> {
  const items = new Map<string, JsonObject>();
  const cursors = new Set<Json>();
  let cursor: Json | undefined;
  let repeatedPages = 0;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await pageAt(cursor);
    const listed = page?.[key];
    const found = (isList(listed) ? listed : []).filter((item) => isObject(item));
    const before = items.size;
    for (const item of found) items.set(JSON.stringify(item), item);
    cursor = page?.['nextCursor'];
    const isCursor = typeof cursor === 'string' || typeof cursor === 'number';
    const isStale = items.size === before;
    if (found.length > 0) repeatedPages = isStale ? repeatedPages + 1 : 0;
    // A cursor that comes again is no end by itself: a server that keeps its own place gives the same one each time.
    const repeats = isStale && (cursors.has(cursor ?? null) || repeatedPages === MAX_REPEATED_PAGES);
    if (!isCursor || repeats) return { items: [...items.values()], isCut: false };
    cursors.add(cursor ?? null);
  }
  return { items: [...items.values()], isCut: true };
}
