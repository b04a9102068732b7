// Where bash takes a value for code. Arithmetic and the names of array items are evaluated, so with
// x='a[$(rm y)]', both `$((x))` and `read "$x"` run a command that the line's syntax does not show.
import type { CommandArgument, SyntaxNode } from 'unbash';
import { holdsCode, isNumber, isOneWord, valueOf, type Value } from './words.ts';

const isIndex = (text: string | undefined): boolean => text === undefined || /^(-?\d+|[@*])$/.test(text);

/** Whether this piece of syntax, apart from what it contains, may run code that comes from a value. */
export function evaluatesValue(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'ArithmeticWord':
      return !/^\d+$/.test(node.value);
    case 'ArithmeticCommandExpansion':
      return true;
    case 'ArithmeticExpansion':
    case 'ArithmeticCommand':
      return /[^-+*/%<>=!&|^~?:,()\s\d]/.test(node.type === 'ArithmeticCommand' ? node.body : node.text.slice(1));
    case 'ParameterExpansion':
      return (
        node.prefix === '!' ||
        !isIndex(node.index?.text) ||
        (!!node.operation && holdsCode(node.parameter) && node.operation.operator.endsWith('='))
      );
    case 'Slice':
      return !isNumber(node.offset) || !isNumber(node.length);
    case 'Transform':
    case 'Unknown':
    case 'FileDescriptorVariable':
      return true;
    case 'Assignment':
      return holdsCode(node.name) || !isIndex(node.index?.text);
    case 'ArrayValue':
      return node.elements.some(({ text }) => text.startsWith('['));
    case 'For':
    case 'Select':
      return holdsCode(node.name.value);
    case 'TestUnary':
      return node.operator === '-v';
    case 'TestBinary':
      return /^-(eq|ne|lt|le|gt|ge)$/.test(node.operator) && !(isNumber(node.left) && isNumber(node.right));
    case 'Redirect':
      // The file of `>&` is expanded twice.
      return node.operator === '>&' && !/^(\d+-?|-)$/.test(node.target?.text ?? '');
    default:
      return false;
  }
}

const isRiskyName = (word: Value): boolean => word === null || /^[^=]*\[|=\(/.test(word) || holdsCode(word);

/** Whether `test` could be given `-v`, which takes the name of a variable. */
function mayTestName(words: readonly Value[], args: readonly CommandArgument[] | undefined): boolean {
  return words.some((word, at) => {
    if (word !== null) return word === '-v';
    const [arg, next] = [args?.[at], words[at + 1]];
    return !arg || !isOneWord(arg) || (next !== undefined && (next === null || /^[^-\]=!]/.test(next)));
  });
}

/** Whether a builtin is given the name of a variable that may hold code. `args` is its syntax, unless it is wrapped. */
export function evaluatesName([name, ...words]: readonly Value[], args?: readonly CommandArgument[]): boolean {
  const hasOption = (letters: RegExp): boolean =>
    words.some((word) => /^[-+]/.test(word ?? '') && letters.test(word ?? ''));
  switch (name) {
    case 'export':
    case 'readonly':
      // Their assignments are looked at as syntax, and the values are not read again.
      return (
        hasOption(/[aA]/) ||
        (args?.filter(({ type }) => type === 'Word').map((arg) => valueOf(arg)) ?? words).some(isRiskyName)
      );
    case 'declare':
    case 'typeset':
    case 'local':
      return hasOption(/[in]/) || words.some(isRiskyName);
    case 'mapfile':
    case 'readarray':
      return hasOption(/C/) || words.some(isRiskyName);
    case 'read':
    case 'unset':
    case 'getopts':
    case 'wait':
      return words.some(isRiskyName);
    case 'printf':
      return words[0] === null || words[0]?.startsWith('-v') === true;
    case 'set':
      // These make any word an assignment, and turn on history expansion.
      return hasOption(/[kH]/) || words.some((word) => word === null || /^(keyword|hist)/.test(word));
    case 'test':
    case '[':
      return mayTestName(words, args);
    default:
      return false;
  }
}
