import fc from 'fast-check';

const NAME_GLOBS = [
  'a',
  'b',
  '*',
  '*',
  '**',
  '**',
  '?',
  'a*',
  '*b',
  '?*',
  '[ab]',
  '[!a]*',
  '{a,b}',
  '{a,b/*}',
  '.*',
  '.env*',
  '.e*',
];
const NAMES = ['a', 'b', 'c', 'ab', 'ba', 'bb', '.a', '.e', '.env', '.envb'];

/** Globs over so few names that they often overlap. */
export const anyGlob = fc
  .array(fc.constantFrom(...NAME_GLOBS), { minLength: 1, maxLength: 3 })
  .map((names) => names.join('/'));

const below = (folders: string[], names = NAMES) =>
  folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));

/** Every path of up to three of those names, and some of four. */
export const SMALL_PATHS = [
  ...NAMES,
  ...below(NAMES),
  ...below(below(NAMES)),
  ...below(below(below(['a', 'b'], ['a', 'b']), ['a', 'b'])),
];
