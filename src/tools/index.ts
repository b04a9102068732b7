export type { ToolboxOptions } from './builtin.ts';
export type { SearchResult } from './search/search.ts';
export { readDeclaration } from './team.ts';
export { toolboxFor } from './toolbox.ts';
