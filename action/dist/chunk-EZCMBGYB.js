import{createRequire as $createRequire}from'node:module';const require=$createRequire(import.meta.url);
import{E as m}from"./chunk-YV7OOXGT.js";import{d as i}from"./chunk-NWEBVNM4.js";var t=i(m(),1);function s(e){return e.map(o=>(0,t.stringify)(o,{version:"1.1",aliasDuplicateObjects:!1,lineWidth:0})).join(`---
`)}var r={environmentsPerRepo:"--max-environments",maxTtl:"--max-ttl",objects:"--max-objects",bytes:"--max-bytes",cpu:"--max-cpu",memory:"--max-memory",storage:"--max-storage",pods:"--max-pods"};export{s as a,r as b};
