import type { VNode } from 'preact';

const PATHS = {
  check: 'M4 10.5l4 4 8-9',
  cross: 'M5 5l10 10M15 5L5 15',
  alert: 'M10 3l8 14H2zM10 8.5v3.5M10 14.5v.1',
  info: 'M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM10 9.5v4M10 6.5v.1',
  clock: 'M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM10 6v4l2.5 2',
  search: 'M9 3a6 6 0 1 0 0 12A6 6 0 0 0 9 3zM13.5 13.5L17 17',
  back: 'M12 4l-6 6 6 6',
  next: 'M8 4l6 6-6 6',
  person: 'M10 3a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 10 3zM3.5 17c.6-3 3-4.5 6.5-4.5s5.9 1.5 6.5 4.5',
  key: 'M13 3a4 4 0 1 1-1.5 7.7L6 16.5H3.5V14l5.8-5.5A4 4 0 0 1 13 3zM14 6v.1',
  pause: 'M7 4v12M13 4v12',
  tray: 'M3 11l2-7h10l2 7v5H3zM3 11h4l1 2h4l1-2h4',
  dot: 'M10 8.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3z',
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }): VNode => (
  <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
