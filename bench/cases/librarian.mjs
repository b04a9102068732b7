import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bareNodeMs, commandPath, inScratch, interleaved, processMs } from '../measure.mjs';

const VOCABULARY = 5000;

/** Seeded prose whose words fall off in frequency as those of real descriptions do, so that most entries share some. */
function writer() {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const word = () => `w${Math.floor(10 * ((VOCABULARY / 10) ** random() - 1)).toString(36)}x`;
  return (count) => Array.from({ length: count }, word).join(' ');
}

/** Agents, commands and skills in equal parts. One in twenty is an earlier one with a few words added. */
function generate(folder, count, sections) {
  const words = writer();
  const heads = [];
  for (let at = 0; at < count; at++) {
    const isCopy = at % 20 === 19;
    const head = isCopy ? heads[at - 9] : { name: words(3), description: words(30) };
    heads.push(head);
    const description = `${at % 30 === 0 ? '>-\n  ' : ''}${head.description} ${words(3)}`;
    const section = () => `## ${words(3)}\n\n${words(60)} — ${words(20)}\n\n\`\`\`sh\n# ${words(15)}\n\`\`\`\n`;
    const body = Array.from({ length: sections }, section).join('\n');
    const place = [`agents/a${at}.md`, `commands/c${at}.md`, `skills/s${at}/SKILL.md`][at % 3];
    const file = join(folder, `plugin${Math.floor(at / 6)}`, place);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `---\nname: ${head.name}\ndescription: ${description}\n---\n\n# ${head.name}\n\n${body}`);
  }
}

export default async function* librarian() {
  yield* await inScratch(async (folder) => {
    const out = join(folder, 'out');
    const peakFile = join(folder, 'peak');
    const probe = join(folder, 'probe.mjs');
    const read = (name) => JSON.parse(readFileSync(join(out, name), 'utf8'));
    const catalogMs = (count, ...nodeFlags) => {
      rmSync(out, { recursive: true, force: true });
      const source = join(folder, String(count));
      const ms = processMs([...nodeFlags, commandPath('agent-librarian'), 'catalog', source, '--out', out]);
      if (read('index.json').entry_count !== count) throw new Error(`the catalog does not hold ${count} entries`);
      return ms;
    };

    // The first has the size of a large public collection: 488 files, about 6 MB.
    generate(join(folder, '488'), 488, 23);
    generate(join(folder, '1000'), 1000, 4);
    generate(join(folder, '10000'), 10000, 4);
    const start = await interleaved(9, { bare: bareNodeMs, catalog: () => catalogMs(488) });
    const growth = await interleaved(3, { small: () => catalogMs(1000), large: () => catalogMs(10000) });
    writeFileSync(
      probe,
      `import { writeFileSync } from 'node:fs';
      process.on('exit', () => writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`,
    );
    catalogMs(10000, '--import', pathToFileURL(probe).href);

    return [
      {
        measure: 'catalog 488 generated files of 12 kB',
        value: start.catalog / start.bare,
        unit: 'x node -e 0',
        atMost: 12,
        detail: `${start.catalog.toFixed(0)} ms against ${start.bare.toFixed(0)} ms`,
      },
      {
        measure: 'catalog 10,000 entries',
        value: growth.large / growth.small,
        unit: 'x 1,000 entries',
        atMost: 15,
        detail: `${growth.large.toFixed(0)} ms against ${growth.small.toFixed(0)} ms, ${read('overlap-report.json').candidate_count} pairs`,
      },
      {
        measure: 'peak memory for 10,000 entries',
        value: (Number(readFileSync(peakFile, 'utf8')) * 1024) / 1e6,
        unit: 'MB',
        atMost: 500,
      },
    ];
  });
}
