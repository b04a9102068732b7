// Stores an example of each format, as the built commands write it, in the folder of package.json's version. Run it
// again if a format changes before the release. It needs bubblewrap, PostgreSQL and OpenSSH.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import manifest from '../../package.json' with { type: 'json' };
import { createDatabase, postgresBin, startPostgres } from '../support/postgres-server.mjs';

const repository = join(import.meta.dirname, '../..');
const target = join(import.meta.dirname, /^\d+\.\d+/.exec(manifest.version)[0]);
const work = mkdtempSync(join(tmpdir(), 'agentrt-release-'));
process.on('exit', () => rmSync(work, { recursive: true }));

/** Paths, host names and user names get into the log, where they cannot be edited. So the product sees only these made-up ones. */
function makeExamples(url) {
  const system = ['/usr', '/bin', '/lib', '/lib64', '/etc'].flatMap((path) => ['--ro-bind-try', path, path]);
  const words = [
    ...[...system, '--dev', '/dev', '--proc', '/proc', '--tmpfs', '/tmp', '--unshare-pid', '--die-with-parent'],
    ...['--ro-bind', repository, '/agentrt', '--ro-bind', process.execPath, '/node/node', '--bind', work, '/project'],
    ...['--unshare-uts', '--hostname', 'example', '--chdir', '/project'],
    ...['--unshare-user', '--uid', '1000', '--ro-bind-data', '0', '/etc/passwd'],
    ...['/node/node', '/agentrt/test/release/make-examples.mjs', url],
  ];
  const env = { PATH: '/node:/usr/bin:/bin', HOME: '/project/home', USER: 'operator', SOURCE_DATE_EPOCH: '1767225600' };
  execFileSync('bwrap', words, {
    env,
    input: 'operator:x:1000:1000::/project/home:/bin/sh\n',
    stdio: ['pipe', 'inherit', 'inherit'],
  });
}

const server = await startPostgres();
try {
  const url = await createDatabase(server.url);
  makeExamples(url);
  const pgDump = join(dirname(realpathSync(join(postgresBin, 'postgres'))), 'pg_dump');
  const dump = execFileSync(pgDump, ['--inserts', '--no-owner', '--no-privileges', url], { encoding: 'utf8' });
  writeFileSync(join(work, 'postgres.sql'), dump.replace(/^(--.*|\\(un)?restrict.*)?\n/gm, ''));
} finally {
  await server.stop();
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) =>
    entry.isFile() ? join(entry.parentPath, entry.name) : [],
  );
// This folds each write-ahead log into its file, and drops the freed pages.
for (const file of filesIn(work).filter((path) => path.endsWith('.db'))) new Database(file).exec('VACUUM').close();

const ofThisMachine = [work, repository, `${homedir()}/`, `${hostname()} `, `"${userInfo().username}"`, 'PRIVATE KEY'];
for (const file of filesIn(work)) {
  const content = readFileSync(file, 'latin1');
  const at = ofThisMachine.map((text) => content.indexOf(text)).find((index) => index >= 0);
  if (at !== undefined) throw new Error(`${file} is not fit to publish: …${content.substring(at - 60, at + 60)}…`);
}
rmSync(target, { recursive: true, force: true });
for (const file of filesIn(work)) cpSync(file, file.replace(work, target));
console.log(`Stored ${target}`);
