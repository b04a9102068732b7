import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';

/** The parser, loaded on first use. It is CommonJS, and `import` would also start Node's scanner of such modules. */
export const yaml = (): typeof Yaml => createRequire(import.meta.url)('yaml') as typeof Yaml;

const asTyped = (tag: Yaml.Tags[number]): Yaml.Tags[number] =>
  typeof tag === 'object' && !tag.collection && /:(int|float)$/.test(tag.tag)
    ? { ...tag, stringify: (node, ...rest) => node.source ?? tag.stringify?.(node, ...rest) ?? String(node.value) }
    : tag;

/** A document to edit. Its numbers are written back as they were typed, since `007` may be a name or a salt. */
export const editableYaml = (text: string): Yaml.Document =>
  yaml().parseDocument(text, { customTags: (tags) => tags.map(asTyped) });
