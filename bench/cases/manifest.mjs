// A whole `agentrt manifest verify` process. Every glob differs from the baseline's, so each one is compared by meaning.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bareNodeMs, commandPath, inScratch, interleaved, processMs } from '../measure.mjs';

const AGENTS = 100;
const GLOBS = 20;
const WIDE = ['**', '**/*.{md,txt}', '*/src/**', '**/*.ts'];
const NARROW = ['api/**', 'guides/**/*.md', 'core/src/*.js', 'test/*.test.ts'];

function writeTeam(root, endings) {
  for (let agent = 0; agent < AGENTS; agent++) {
    const globs = Array.from({ length: GLOBS }, (_, at) => `team${agent}/part${at}/${endings[at % endings.length]}`);
    const list = (some) => some.map((glob) => `\n    - "${glob}"`).join('');
    const permissions = `permissions:\n  read:${list(globs.slice(0, GLOBS / 2))}\n  write:${list(globs.slice(GLOBS / 2))}`;
    mkdirSync(join(root, `agents/agent${agent}`), { recursive: true });
    writeFileSync(
      join(root, `agents/agent${agent}/AGENT.md`),
      `---\nmodel: builtin\ntools: [read_file, list_files, search, write_file, edit_file]\n${permissions}\n---\nYou help.\n`,
    );
  }
}

export default async function* () {
  const ms = await inScratch((root) => {
    const [same, narrowed] = [join(root, 'same'), join(root, 'narrowed')];
    const manifest = (cwd, ...args) => processMs([commandPath('agentrt'), 'manifest', ...args], { cwd });
    writeTeam(same, WIDE);
    writeTeam(narrowed, NARROW);
    manifest(same, 'generate', '--out', '../baseline.json');
    const verify = (cwd) => () => manifest(cwd, 'verify', '--baseline', '../baseline.json');
    return interleaved(9, { bare: bareNodeMs, same: verify(same), narrowed: verify(narrowed) });
  });
  for (const [key, change] of [
    ['same', 'unchanged'],
    ['narrowed', 'all narrowed'],
  ]) {
    yield {
      measure: `verify ${AGENTS} agents of ${GLOBS} globs, ${change}`,
      value: ms[key] / ms.bare,
      unit: 'x node -e 0',
      atMost: 10,
      detail: `${ms[key].toFixed(0)} ms against ${ms.bare.toFixed(0)} ms`,
    };
  }
}
