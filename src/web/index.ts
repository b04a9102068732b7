export { serveInbox } from './server.ts';
