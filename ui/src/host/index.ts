export { desktop as host } from './desktop';
export type * from './host';
