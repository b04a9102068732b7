export {
  createManifest,
  manifestOfEntrypoint,
  parseManifest,
  renderManifest,
  verifyManifest,
  type Finding,
  type FindingCode,
  type ForeignManifest,
  type Manifest,
  type ManifestSubject,
  type Verification,
} from '../permissions/index.ts';
export { manifestOfAgents } from '../agents/index.ts';
