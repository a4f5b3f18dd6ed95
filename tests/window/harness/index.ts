export { Key } from 'selenium-webdriver';
export { Sandbox, withSandbox } from './sandbox';
export { button, field, tab, text, type Point, type Target } from './targets';
export { until } from './until';
export { LeatWindow } from './window';
