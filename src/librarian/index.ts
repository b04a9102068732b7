export { perform, type Action, type Performed } from './action.ts';
export { catalog, type CatalogOptions, type CatalogResult } from './catalog.ts';
export { parseDocument } from './document.ts';
export { CATALOG_FILES, DATA_FILES, type Candidate, type Catalog, type Entry, type FileDiagnostic } from './format.ts';
export { report } from './report.ts';
export { MAX_FILE_BYTES, readText as readSourceText } from './scan.ts';
export { validate, type Validation } from './validate.ts';
