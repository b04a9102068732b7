// Claude Code tests its own rules against the line that we rewrote, so those about commands no longer match.
import { isList } from '../../../core/index.ts';
import type { Declaration } from '../../../permissions/index.ts';
import { hostedToolbox } from '../../../tools/hosted/index.ts';
import { scopeOf, type Setting } from '../setting.ts';
import { claudeFiles, Layers } from './switches.ts';

interface ClaudeRule {
  readonly text: string;
  readonly file: string;
  /** Our name for its list. */
  readonly list: 'deny' | 'review';
  /** The first words of the commands that it is about, if it is that simple. */
  readonly prefix: string | undefined;
}

function rulesIn(root: string): ClaudeRule[] {
  return claudeFiles(root).flatMap((file) => {
    const settings = new Layers([file]);
    return (['deny', 'ask'] as const).flatMap((key) => {
      const { value } = settings.get('permissions', key);
      return (isList(value) ? value : [])
        .map((rule) => (typeof rule === 'string' ? rule.trim() : ''))
        .filter((text) => /^(Bash|Read|Edit)\(/.test(text))
        .map((text) => {
          const prefix = /^Bash\(([\w./][\w ./=@+,:-]*?)(?:[: ]\*)?\)$/.exec(text)?.[1]?.trim();
          return { text, file, list: key === 'ask' ? 'review' : key, prefix };
        });
    });
  });
}

const ourRule = (prefix: string): string => `{ tool: run_command, when: { argv: ${JSON.stringify(prefix)} } }`;

/** Lines for the front matter of a new declaration. */
export function importedRules(root: string): string {
  const rules = rulesIn(root);
  return ['deny', 'review']
    .map((name) => {
      const prefixes = new Set(rules.flatMap(({ list, prefix }) => (list === name && prefix ? [prefix] : [])));
      const items = [...prefixes].map((prefix) => `  - ${ourRule(prefix)}\n`).join('');
      return items && `${name}: # From the settings of Claude Code\n${items}`;
    })
    .join('');
}

/** A sentence for each rule that the declaration is not known to uphold. */
export async function lostRules(setting: Setting, declaration: Declaration): Promise<string[]> {
  const scope = scopeOf(setting, declaration);
  const lost: string[] = [];
  for (const { text, file, list, prefix } of rulesIn(setting.project.root)) {
    if (prefix) {
      const args = { command: prefix, cwd: '.' };
      const { tools, policy } = await hostedToolbox({ tool: 'run_command', args }, scope);
      const verdict = tools[0] && (await policy({ tool: tools[0].definition, args }));
      if (verdict?.outcome === 'deny' || (list === 'review' && verdict?.outcome === 'require_approval')) continue;
    }
    const wayOut = text.startsWith('Bash')
      ? `add ${ourRule(prefix ?? 'ITS FIRST WORDS')} to ${list}`
      : `keep those files out of permissions.${text.startsWith('Read') ? 'read' : 'write'}`;
    lost.push(`${text} in ${file} does not hold for commands under the hook; ${wayOut} in ${declaration.file}`);
  }
  return lost;
}
