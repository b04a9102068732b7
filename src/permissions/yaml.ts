import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';

// It is CommonJS, and `import` would first start Node's scanner of such modules, at a cost to every command's start.
export const yaml = createRequire(import.meta.url)('yaml') as typeof Yaml;
