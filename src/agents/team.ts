import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { AgentrtError, codeOf, messageOf } from '../core/index.ts';
import { parseDeclaration, sealManifest, type Declaration, type Manifest } from '../permissions/index.ts';
import { agentsIn } from '../project/index.ts';
import { builtinsOf, manifestAgent } from '../tools/index.ts';

/** Parsed declarations by file, kept while the text is unchanged, because a server reads them all for every run. */
const parsed = new Map<string, { text: string; declaration: Declaration }>();

/** Reads and checks an agent's AGENT.md. Throws `unknown_agent` if there is none, or else `invalid_declaration`. */
export function readDeclaration(agentsDir: string, name: string): Declaration {
  const file = `${basename(resolve(agentsDir))}/${name}/AGENT.md`;
  const unknown = (): AgentrtError => new AgentrtError('unknown_agent', `there is no agent "${name}" in ${agentsDir}`);
  if (/^\.|[/\\\0]|^$/.test(name)) throw unknown();
  let bytes: Buffer;
  try {
    bytes = readFileSync(join(agentsDir, name, 'AGENT.md'));
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') throw unknown();
    throw new AgentrtError('invalid_declaration', `cannot read ${file}: ${messageOf(error)}`, { cause: error });
  }
  const text = bytes.toString();
  const known = parsed.get(file);
  if (known?.text === text) return known.declaration;
  const declaration = parseDeclaration(name, text, file);
  // A misread letter does little harm in the role, but would switch a rule off.
  const { permissions, deny, review, caps } = declaration;
  if (!isUtf8(bytes) && JSON.stringify([permissions, deny, review, caps]).includes('\ufffd'))
    throw new AgentrtError('invalid_declaration', `${file} is not UTF-8 text; save it as UTF-8`);
  builtinsOf(declaration);
  parsed.set(file, { text, declaration });
  return declaration;
}

/** Every declaration in an agents folder. Throws if there is none, or if one is invalid. */
export function readTeam(agentsDir: string): Declaration[] {
  const names = agentsIn(agentsDir);
  if (names.length === 0) {
    throw new AgentrtError(
      'unknown_agent',
      `there is no <name>/AGENT.md in ${agentsDir}; name the agents folder, or run ask init`,
    );
  }
  return names.map((name) => readDeclaration(agentsDir, name));
}

/** The manifest of an agents folder. `model` stands for every agent's own, as `--model` does when they are served. */
export function manifestOfAgents(agentsDir: string, { model }: { readonly model?: string } = {}): Manifest {
  return sealManifest(
    readTeam(agentsDir).map((declaration) =>
      manifestAgent(declaration, { root: dirname(resolve(agentsDir)), agentsDir }, model),
    ),
  );
}

/** A warning for each glob that names a folder, and so matches none of its files. */
export function folderWarnings({ permissions, file, lines }: Declaration, root: string): string[] {
  return (['read', 'write'] as const).flatMap((access) =>
    permissions[access]
      .filter((glob) => existsSync(`${join(root, glob)}/`))
      .map(
        (glob) =>
          `${file} line ${lines.get(`permissions.${access} ${glob}`)}: "${glob}" is a folder; write "${glob}/**" for its files`,
      ),
  );
}

/** A warning for each folder whose AGENT.md is misspelt, as in `agent.md`, so that it declares no agent. */
export function misnamedWarnings(agentsDir: string): string[] {
  const filesIn = (folder: string): string[] => {
    try {
      return readdirSync(folder);
    } catch {
      return [];
    }
  };
  return filesIn(agentsDir)
    .filter((name) => !name.startsWith('.') && !existsSync(join(agentsDir, name, 'AGENT.md')))
    .flatMap((name) =>
      filesIn(join(agentsDir, name))
        .filter((file) => /^agents?\.md(\.txt)?$/i.test(file))
        .map((file) => `${basename(resolve(agentsDir))}/${name}/${file} declares no agent; rename it to AGENT.md`),
    );
}
