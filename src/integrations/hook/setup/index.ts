export { examine } from './doctor.ts';
export { install, installedFlags, uninstall } from './install.ts';
export { STARTING } from './switches.ts';
