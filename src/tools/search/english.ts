// What search knows of English, so that a question finds other forms and spellings of its words.

const wordsIn = (text: string): string[] => text.trim().split(/\s+/);

export const STOP_WORDS = new Set(
  wordsIn(`a about after all also am an and any are as at be been before being but by can could did do does doing for from
  get had has have he her here his how i if in into is it its just me might my of on or our please s she should so some t
  tell than that the their them then there these they this those to us was we were what when where whether which while
  who whom whose why will with would you your explain describe happen happens`),
);

/** Common in questions, and seldom repeated in their answers, so they count for less. */
export const FRAMING_WORDS = new Set(
  wordsIn(`able actually allow allowed anyone anything available best each else ever exactly find give go goes handle
  handled handles instead keep kind know let lets like long look made make many mean means much need needed needs often
  only other out possible put really same see someone something stay still support supported supports sure take takes
  thing things try two under up use used uses using want way ways without work works`),
);

const ENDING =
  /(?<=\p{L}{3})(?:ations?|ions?|ments?|ing|ies|ied|ed|es|ly|y|e|(?<![su])s)$|(?<=\p{L}{5})(?:als?|i[sz](?:e[sd]?|ing|ations?))$/u;

/** The start that a word shares with its other forms: `approv` for approve, approved and approval. */
export function stem(word: string): string {
  const base = word.replace(ENDING, '');
  return /(ing|ed)$/.test(word) ? base.replace(/(?<=..)([^aeiouls])\1$/, '$1') : base;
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
