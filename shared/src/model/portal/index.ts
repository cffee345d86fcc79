export * from './api.ts';
export * from './launch.ts';
export * from './permissions.ts';
