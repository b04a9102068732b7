import { sanitize } from '../../core/index.ts';
import { print, printJson } from '../shared/index.ts';
import { command, noWords } from './command.ts';

export const migrate = command({
  flags: {},
  migrates: true,
  prepare(_, words) {
    noWords(words);
    return async ({ store: { location }, json }) => {
      if (json) printJson({ db: location, up_to_date: true });
      else print(sanitize(`${location} is up to date`));
    };
  },
});
