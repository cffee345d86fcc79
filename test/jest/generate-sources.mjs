export { default } from '../../scripts/bundle-proxy.ts';
