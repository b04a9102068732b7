// What coding CLIs take their settings from. Those name the programs that a CLI runs, and can turn our hook off.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { foldCase } from './real-path.ts';

export const HOST_SETTINGS = "a coding CLI's settings";

export const HOST_NAMES = ['.claude', '.codex', '.gemini', '.mcp.json'];

export const isHostSetting = (name: string): boolean => name.startsWith('.') && HOST_NAMES.includes(foldCase(name));

/** `isHostSetting` for a path in the project. Gemini CLI also passes what the top `.env` sets on to its hooks. */
export const steersHost = (root: string, path: string): boolean =>
  isHostSetting(basename(path)) || (foldCase(path) === '.env' && existsSync(join(root, '.gemini')));
