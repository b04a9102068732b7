/** A list as one line of YAML. JSON's quoting is also YAML's. */
const yamlList = (items: readonly string[]): string => `[${items.map((item) => JSON.stringify(item)).join(', ')}]`;

/** The `permissions` block of an AGENT.md. An empty list is left out, except for `read`, whose default is everything. */
export function permissionsBlock(permissions: Readonly<Record<string, readonly string[]>>): string {
  const granted = Object.entries(permissions).filter(([name, items]) => name === 'read' || items.length > 0);
  return ['permissions:', ...granted.map(([name, items]) => `  ${name}: ${yamlList(items)}`)].join('\n');
}
