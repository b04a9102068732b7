import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { repository } from './support/process.ts';

/** Each cycle as a line of file names. Imports of types count, as do re-exports and `import()`. */
function cyclesIn(sources: Map<string, string>): string[] {
  const cycles: string[] = [];
  const finished = new Set<string>();
  const visit = (file: string, path: string[]): void => {
    if (path.includes(file)) return void cycles.push([...path.slice(path.indexOf(file)), file].join(' -> '));
    if (finished.has(file)) return;
    for (const { fileName } of ts.preProcessFile(sources.get(file) ?? '').importedFiles)
      if (fileName.startsWith('.')) visit(join(dirname(file), fileName), [...path, file]);
    finished.add(file);
  };
  for (const file of sources.keys()) visit(file, []);
  return cycles;
}

test('a cycle is found through any kind of import', () => {
  const sources = new Map([
    ['a.ts', "import type { B } from './x/b.ts';"],
    ['x/b.ts', "export { c } from '../c.ts';"],
    ['c.ts', "export const c = () => import('./a.ts');"],
  ]);
  expect(cyclesIn(sources)).toEqual(['a.ts -> x/b.ts -> c.ts -> a.ts']);
});

test('no source file imports itself, by any path', () => {
  const src = join(repository, 'src');
  const files = readdirSync(src, { recursive: true, encoding: 'utf8' }).filter((file) => /(?<!\.test)\.ts$/.test(file));
  expect(files).toContain('core/index.ts');
  expect(cyclesIn(new Map(files.map((file) => [file, readFileSync(join(src, file), 'utf8')])))).toEqual([]);
});
