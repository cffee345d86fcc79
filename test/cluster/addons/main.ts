// What a cloud would provide. It runs inside the node, so these ports are not the host's.
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { reconcile } from './api.ts';
import { serveIssuer } from './issuer.ts';
import { assignAddress } from './load-balancers.ts';
import { serveImages } from './registry.ts';
import { provisionVolume, reclaimVolume } from './volumes.ts';

http.createServer(serveImages).listen(5000);
https
  .createServer({ key: readFileSync('api.key'), cert: readFileSync('api.crt') }, serveIssuer)
  .listen(5443, '127.0.0.1');

await Promise.all([
  reconcile('services', assignAddress),
  reconcile('persistentvolumeclaims', provisionVolume),
  reconcile('persistentvolumes', reclaimVolume),
]);
