import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { gemini } from './gemini.ts';
import type { Host } from './host.ts';

export type { Answer, Host, HostName, Moment } from './host.ts';

export const HOSTS: readonly Host[] = [claude, codex, gemini];
