// What search knows of English, so that a question finds a text that was written in other words.

const wordsIn = (text: string): string[] => text.trim().split(/\s+/);

export const STOP_WORDS = new Set(
  wordsIn(`a about after all also am an and any are as at be been before being but by can could did do does doing for from
  get had has have he her here his how i if in into is it its just me might my of on or our please s she should so some t
  tell than that the their them then there these they this those to us was we were what when where whether which while
  who whom whose why will with would you your explain describe happen happens`),
);

/** In a question these frame the subject, and its answer seldom repeats them. */
export const FRAMING_WORDS = new Set(
  wordsIn(`able actually allow allowed anyone anything available best each else ever exactly find give go goes handle
  handled handles instead keep kind know let lets like long look made make many mean means much need needed needs often
  only other out possible put really same see someone something stay still support supported supports sure take takes
  thing things try two under up use used uses using want way ways without work works`),
);

/** Words that can stand for each other in technical writing. A word belongs to one line. */
const KIN = `
  twice again once repeat reuse replay duplicate
  delete remove erase prune purge
  store save keep kept persist
  big large size
  fast quick slow speed performance
  stop halt kill terminate shutdown
  cancel abort
  start begin launch
  continue resume proceed
  hang stuck freeze unresponsive
  crash die dies
  fail failure error
  full fill
  fix repair mend
  change edit modify alter tamper
  create add
  show list print display view
  check verify validate detect
  configure config setting option
  install setup
  update upgrade
  limit maximum max cap
  cost price spend budget
  secret password credential sensitive
  safe secure security
  reject refuse deny decline
  valid expire expiry lifetime
  link symlink
  folder directory
  machine computer host
  internet network
  talk communicate message
  concurrent parallel simultaneous
  docs documentation manual`
  .trim()
  .split('\n')
  .map(wordsIn);

const ENDING =
  /(?<=\p{L}{3})(?:ations?|ions?|ments?|ing|ies|ied|ed|es|ly|y|e|(?<![su])s)$|(?<=\p{L}{5})(?:als?|i[sz](?:e[sd]?|ing|ations?))$/u;

/** The start that a word shares with its other forms: `approv` for approve, approved and approval. */
export function stem(word: string): string {
  const base = word.replace(ENDING, '');
  return /(ing|ed)$/.test(word) ? base.replace(/(?<=..)([^aeiouls])\1$/, '$1') : base;
}

/** A pattern for the whole words that can stand for the one with this stem, if there are any. */
export function kinOf(stemmed: string): string | undefined {
  const others = KIN.find((line) => line.some((word) => stem(word) === stemmed))?.filter((w) => stem(w) !== stemmed);
  const forms = others?.map((word) => (word.length > 4 ? word.replace(/e$/, 'e?') : word));
  return forms && `(?:${forms.join('|')})(?:e?[sd]|\\w?(?:ed|ing)|ly)?\\b`;
}

/** Lets the pattern of a stem match British and American spelling alike, and `timeout` match `time-out`. */
export const eitherSpelling = (source: string): string =>
  source
    .replace(/(?<=\w{3}[iy])[sz]$/, '[sz]')
    .replace(/(?<=\wen)[sc]$/, '[sc]')
    .replace(/(?<=\w{3})ou?r$/, 'ou?r')
    .replace(/(?<=\w{3})(out|up)$/, '[- ]?$1');

export const isQuestion = (text: string): boolean =>
  /^\s*(how|what|why|when|where|which|who|can|do|does|is|are|should)\s|\p{L}\?\s*$/iu.test(text);
