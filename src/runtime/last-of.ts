/** The last of the items that exist, which are numbered from 0 without gaps. `known` exists, or is -1. */
export async function lastOf<Item>(
  find: (index: number) => Promise<Item | undefined>,
  known: number,
): Promise<{ index: number; item: Item | undefined }> {
  let last = { index: known, item: known < 0 ? undefined : await find(known) };
  for (let stride = 1, missing = Infinity; missing - last.index > 1; stride *= 2) {
    const index = missing === Infinity ? last.index + stride : Math.floor((last.index + missing) / 2);
    const item = await find(index);
    if (item === undefined) missing = index;
    else last = { index, item };
  }
  return last;
}
