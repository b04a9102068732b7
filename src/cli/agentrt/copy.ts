import { sanitize } from '../../core/index.ts';
import { copyStore, isPostgresUrl, withoutPassword } from '../../store/index.ts';
import { print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords } from './command.ts';

export const copy = command({
  flags: { to: 'text' },
  prepare({ to }, words) {
    noWords(words);
    if (!to || !isPostgresUrl(to)) throw new UsageError('copy needs -to with the postgres:// URL of an empty database');
    return async ({ db, json }) => {
      if (isPostgresUrl(db))
        throw new UsageError('copy reads a SQLite file; to copy a PostgreSQL database, use pg_dump');
      const head = await copyStore(db, to);
      const target = withoutPassword(to);
      if (json) return printJson({ to: target, head });
      print(sanitize(`copied ${head.seq} event(s) to ${target}`));
      if (head.seq > 0) print(sanitize(`head: seq ${head.seq} ${head.hash}`));
      print('use only the copy from now on: each database would spend its own approvals');
    };
  },
});
