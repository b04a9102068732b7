export {
  catalog,
  report,
  validate,
  type Candidate,
  type Catalog,
  type CatalogOptions,
  type CatalogResult,
  type Entry,
  type FileDiagnostic,
  type Validation,
} from '../librarian/index.ts';
