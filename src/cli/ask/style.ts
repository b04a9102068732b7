// How `ask` sets its lines on stderr apart, once that is known to be a terminal.

/** Begins each row of a model's own words, so that they cannot pass for a line of ours (G9). */
export const QUOTE = '| ';

export const takesEscapes = (): boolean => process.env['TERM'] !== 'dumb';

const styled = (code: number, text: string): string =>
  takesEscapes() && !process.env['NO_COLOR'] ? `\x1b[${code}m${text}\x1b[0m` : text;

export const dim = (text: string): string => styled(2, text);
export const yellow = (text: string): string => styled(33, text);
