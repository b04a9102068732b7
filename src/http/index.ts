export { httpFetch } from './client.ts';
