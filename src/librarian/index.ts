export { perform, type Action, type Performed } from './action.ts';
export { catalog, type CatalogOptions, type CatalogResult } from './catalog.ts';
export type { Candidate, Catalog, Entry, FileDiagnostic } from './format.ts';
export { report } from './report.ts';
export { validate, type Validation } from './validate.ts';
