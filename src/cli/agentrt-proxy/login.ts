import { AgentrtError, didYouMean, sanitize } from '../../core/index.ts';
import { openInBrowser } from '../shared/browser.ts';
import { answeredAbout, isAttended, notify, parseArguments, print } from '../shared/index.ts';
import { required } from '../shared/serving.ts';
import { HELP, loadProxy } from './common.ts';

export async function login(verb: 'login' | 'logout', argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, { config: 'text' });
  if (answeredAbout(flags, HELP)) return 0;
  const file = required('config', flags.config);
  const { loadConfig, logIn, Login } = await loadProxy();
  const { servers } = loadConfig(file);
  const known = servers.map(({ name }) => name);
  const names = words.length > 0 ? words : servers.flatMap(({ name, target }) => ('oauth' in target ? [name] : []));
  if (names.length === 0) throw new AgentrtError('invalid_config', `no server in ${file} has "oauth: true"`);

  for (const name of names) {
    const server = servers.find((each) => each.name === name);
    const account = server && Login.of(server);
    if (!account) {
      const problem = server
        ? `${name} needs a url and "oauth: true"`
        : `there is no ${name}; ${didYouMean(name, known)}`;
      throw new AgentrtError('invalid_config', `in ${file}, ${problem}`);
    }
    if (verb === 'logout') {
      await account.forget();
      print(`forgot the login to ${name}`);
      continue;
    }
    await logIn(account, (url) => {
      notify(`To log in to ${name}, open this in a browser on this machine:\n  ${sanitize(url)}`);
      if (isAttended()) openInBrowser(url);
    });
    print(`logged in to ${name}${server.tools.size === 0 ? '; add its tools with agentrt-proxy pin' : ''}`);
  }
  return 0;
}
