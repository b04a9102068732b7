// How commands set their lines apart, on a stream that is known to be a terminal.

/** Begins each row of a model's own words, so that they cannot pass for a line of ours (G9). */
export const QUOTE = '| ';

export const takesEscapes = (): boolean => process.env['TERM'] !== 'dumb';

const styled = (code: number, text: string): string =>
  takesEscapes() && !process.env['NO_COLOR'] ? `\x1b[${code}m${text}\x1b[0m` : text;

export const bold = (text: string): string => styled(1, text);
export const inverse = (text: string): string => styled(7, text);
export const red = (text: string): string => styled(31, text);
export const green = (text: string): string => styled(32, text);
export const dim = (text: string): string => styled(2, text);
export const yellow = (text: string): string => styled(33, text);
