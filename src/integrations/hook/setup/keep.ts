// A command outside the sandbox, such as a checkout, can take the hook out of a host's settings. It is put back.
import { join, relative } from 'node:path';
import { messageOf } from '../../../core/index.ts';
import { readText } from '../../../disk/index.ts';
import { HOSTS } from '../hosts/index.ts';
import type { Setting } from '../setting.ts';
import { filesWrittenFor } from './entries.ts';
import { installedFlags, writeHook } from './install.ts';

/** They can turn the hook off, but hold nothing of ours. */
const OTHER_SETTINGS = ['.claude/settings.json', '.codex/config.toml'];

/** Call it before the command, and what it gives afterwards. That gives what the user must be told. */
export function keepingHook(setting: Setting): () => string[] {
  const { root, agentsDir } = setting.project;
  const textOf = (name: string): string => {
    try {
      return readText(join(root, name));
    } catch {
      return ''; // It is as good as gone, and the command's outcome must still be reported.
    }
  };
  const declaration = relative(root, join(agentsDir, setting.agent, 'AGENT.md'));
  const watched = [declaration, ...OTHER_SETTINGS, ...HOSTS.flatMap(({ name }) => filesWrittenFor(name))];
  const before = new Map(watched.map((name) => [name, textOf(name)]));
  const installed = HOSTS.flatMap((host) => {
    try {
      const flags = installedFlags({ ...setting, host });
      return flags ? [{ host, ...flags }] : [];
    } catch {
      return []; // No host runs a hook from a broken file.
    }
  });

  return () => {
    const changed = watched.filter((name) => textOf(name) !== before.get(name));
    const notices = changed.map((name) =>
      name === declaration && textOf(name) === ''
        ? `this command removed ${name}, so every call is refused until they bring it back`
        : `this command changed ${name}, which bears on what is gated; they should read it, and run agentrt-hook doctor`,
    );
    for (const { host, agent, holdSeconds } of installed) {
      if (!filesWrittenFor(host.name).some((name) => changed.includes(name))) continue;
      try {
        if (writeHook({ ...setting, host, agent }, holdSeconds).some(([verb]) => verb !== 'kept'))
          notices.push(`it took the hook out of the settings of ${host.title}, and the hook was put back`);
      } catch (error) {
        notices.push(`THE HOOK IS OFF for ${host.title} (${messageOf(error)}); run agentrt-hook install ${host.name}`);
      }
    }
    return notices.map((notice) => `TELL THE USER: ${notice}`);
  };
}
