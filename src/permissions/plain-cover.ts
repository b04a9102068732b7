import { ANY, type CharacterSet, type NamePattern, type PathPattern } from './glob-syntax.ts';

const ANY_NAME: NamePattern = { parts: ['*'], namesEnv: false };

/** Whether `outer` lines up with `inner`: each `star` takes any run of items, and every other item one that it `covers`. */
function linesUp<Item>(
  outer: readonly Item[],
  inner: readonly Item[],
  star: Item,
  covers: (a: Item, b: Item) => boolean,
): boolean {
  let at = 0;
  let lastStar = -1;
  let taken = 0;
  for (let position = 0; position < inner.length;) {
    if (outer[at] === star) {
      lastStar = at++;
      taken = position;
    } else if (at < outer.length && inner[position] !== star && covers(outer[at] as Item, inner[position] as Item)) {
      at++;
      position++;
    } else if (lastStar >= 0) {
      at = lastStar + 1;
      position = ++taken;
    } else return false;
  }
  while (outer[at] === star) at++;
  return at === outer.length;
}

const partCovers = (a: CharacterSet | '*', b: CharacterSet | '*'): boolean => a === ANY || a === b;

const nameCovers = (a: NamePattern | '**', b: NamePattern | '**'): boolean =>
  a === b || (a !== '**' && b !== '**' && linesUp(a.parts, b.parts, '*', partCovers));

/** A final `**` takes at least one name; written out like this, every `**` takes any number. */
const spelledOut = ({ names }: PathPattern): PathPattern['names'] =>
  names.at(-1) === '**' ? [...names, ANY_NAME] : names;

/** True when the shapes alone show that `outer` matches all that `inner` does, as is usual. False proves nothing. */
export function plainlyCovers(outer: PathPattern, inner: PathPattern): boolean {
  if (outer.absolute !== inner.absolute || inner.names.some((name) => name !== '**' && name.namesEnv)) return false;
  return linesUp(spelledOut(outer), spelledOut(inner), '**', nameCovers);
}
