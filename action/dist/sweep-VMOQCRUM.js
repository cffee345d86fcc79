import{createRequire as $createRequire}from'node:module';const require=$createRequire(import.meta.url);
import{a}from"./chunk-WYYX2KH5.js";import"./chunk-OLC4Z73L.js";import"./chunk-YV7OOXGT.js";import"./chunk-ZADKNB3Y.js";import"./chunk-TVKISNAM.js";import"./chunk-NWEBVNM4.js";export{a as sweepWithGitHub};
