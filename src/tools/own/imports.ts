// Finds all the code that a module is made of, without running any of it.
import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type * as Lexer from 'es-module-lexer';
import { codeOf, messageOf, sha256 } from '../../core/index.ts';
import { realPath } from '../files/real-path.ts';

const MAX_FILES = 1000;
/** The lexer's mark for `import.meta`, which imports nothing. */
const IMPORT_META = -2;

export interface ImportGraph {
  /** The SHA-256 of each file, by the absolute path that it is imported as. Empty for one that cannot be read. */
  readonly files: ReadonlyMap<string, string>;
  /** The installed packages that are imported, and the folder from which Node looks for each. */
  readonly packages: readonly { readonly name: string; readonly folder: string }[];
  /** The first file whose imports are not all known, and why. */
  readonly problem?: { readonly file: string; readonly why: string };
}

/** Whether a module gets this from the agentrt that loads it, and not from its own `node_modules`. */
const isOurs = (specifier: string): boolean => /^agentrt(\/|$)/.test(specifier);

function specifiersIn(file: string, text: string): string[] {
  if (file.endsWith('.json')) return [];
  const lexer = createRequire(import.meta.url)('es-module-lexer') as typeof Lexer;
  lexer.initSync();
  const [imports, , , hasModuleSyntax] = lexer.parse(text);
  if (!file.endsWith('.mjs') && !(file.endsWith('.js') && hasModuleSyntax)) {
    throw new Error('it is not an ES module; write it as .mjs, with import and export');
  }
  return imports
    .filter(({ d }) => d !== IMPORT_META)
    .map(({ n: specifier }) => {
      if (specifier === undefined) throw new Error('it imports a name that it computes; write the path out');
      if (specifier.startsWith('#')) throw new Error(`it imports ${specifier}; write a relative path instead`);
      return specifier;
    });
}

/** `entries` are absolute. Packages are named, and not followed. */
export function importGraph(entries: readonly string[]): ImportGraph {
  const files = new Map(entries.map((file) => [file, '']));
  const packages: { name: string; folder: string }[] = [];
  let problem: ImportGraph['problem'];
  for (const file of files.keys()) {
    try {
      if (files.size > MAX_FILES) throw new Error(`over ${MAX_FILES} files are imported; make a package of them`);
      const real = realPath(file);
      const text = readFileSync(real, 'utf8');
      // Git may change line ends on checkout, and one baseline has to hold on every machine.
      files.set(file, sha256(text.replaceAll('\r\n', '\n')));
      for (const specifier of specifiersIn(real, text)) {
        if (/^(\.{0,2}\/|file:)/.test(specifier)) {
          const imported = fileURLToPath(new URL(specifier, pathToFileURL(real)));
          if (!files.has(imported)) files.set(imported, '');
        } else if (!isBuiltin(specifier) && !isOurs(specifier)) {
          packages.push({ name: /^(@[^/]*\/)?[^/]*/.exec(specifier)?.[0] ?? specifier, folder: dirname(real) });
        }
      }
    } catch (error) {
      problem ??= { file, why: codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error) };
    }
  }
  return { files, packages, problem };
}
