import { spawn } from 'node:child_process';
import { notify } from './program.ts';

export function openInBrowser(link: string): void {
  const failed = (): void => notify('No browser could be opened from here, so open the link yourself.');
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [link], { stdio: 'ignore', detached: true })
    .on('error', failed)
    .on('exit', (code) => code !== 0 && failed())
    .unref();
}
