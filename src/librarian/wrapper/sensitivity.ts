import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, isWithin } from '../../disk/index.ts';
import { realPathOf } from '../files.ts';

export const SENSITIVITIES = ['synthetic-public', 'private-local', 'work-internal', 'unclear'] as const;
export type Sensitivity = (typeof SENSITIVITIES)[number];

export const SENSITIVITY_RULES: Record<Sensitivity, { readonly mayRun: boolean; readonly warning: string }> = {
  'synthetic-public': {
    mayRun: true,
    warning: 'the material is taken to be invented and public; check that it is before you share the output',
  },
  'private-local': {
    mayRun: true,
    warning: 'the material is private, and so are the output and any records; do not commit or publish them',
  },
  'work-internal': {
    mayRun: false,
    warning: 'work-internal material can be proposed but is blocked from running; ask its owner how it may be reviewed',
  },
  unclear: {
    mayRun: false,
    warning: 'the sensitivity is unclear, so the command is blocked from running; state it with --sensitivity',
  },
};

function holdsLinks(folder: string): boolean {
  const entries = ifPresent(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.some(
    (entry) => entry.isSymbolicLink() || (entry.isDirectory() && holdsLinks(join(folder, entry.name))),
  );
}

/** Public only if every path really lies in the working folder's `examples`, with no link that could lead out. */
export function defaultSensitivity(paths: readonly string[]): Sensitivity {
  const examples = join(realPathOf('.'), 'examples');
  const isPublic = (path: string): boolean => isWithin(examples, realPathOf(path)) && !holdsLinks(path);
  return paths.every(isPublic) ? 'synthetic-public' : 'unclear';
}
