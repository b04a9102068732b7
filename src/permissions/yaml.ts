import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';

/** The parser, loaded on first use. It is CommonJS, and `import` would also start Node's scanner of such modules. */
export const yaml = (): typeof Yaml => createRequire(import.meta.url)('yaml') as typeof Yaml;
