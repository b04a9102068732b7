// Runs every case in bench/cases, or those named: npm run bench -- step ask
//
// A case's default export is an async generator of rows: { measure, value, unit, atMost?, atLeast?, detail? }.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';

const known = readdirSync(new URL('cases', import.meta.url)).map((file) => file.replace(/\.mjs$/, ''));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = chosen.find((name) => !known.includes(name));
if (unknown) {
  console.error(`error: there is no case "${unknown}"; the cases are ${known.join(', ')}`);
  process.exit(2);
}

function verdict({ value, atMost, atLeast }) {
  if (atMost !== undefined) return `${value <= atMost ? 'met' : 'MISSED'}: at most ${atMost}`;
  if (atLeast !== undefined) return `${value >= atLeast ? 'met' : 'MISSED'}: at least ${atLeast}`;
  return '';
}

console.log(`Node ${process.versions.node}, ${cpus().length} x ${cpus()[0].model}`);
for (const name of chosen) {
  console.log(`\n${name}`);
  const { default: rows } = await import(`./cases/${name}.mjs`);
  for await (const row of rows()) {
    const figure = `${Number(row.value.toPrecision(3))} ${row.unit}`;
    console.log(`  ${row.measure.padEnd(52)} ${figure.padEnd(22)} ${verdict(row).padEnd(22)} ${row.detail ?? ''}`);
  }
}
