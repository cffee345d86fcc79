// The entry for code that runs in a browser: nothing here may import a Node module.
export * from './model/environment.ts';
export * from './model/portal/index.ts';
export { isServing } from './model/status.ts';
export * from './model/data-origin.ts';
export * from './model/listed-name.ts';
export * from './model/spans.ts';
