#!/usr/bin/env node
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
	console.error(`graphlog needs Node 22.19 or later, as Pi does. This is Node ${process.versions.node}.`);
	process.exit(2);
}
process.getBuiltinModule("node:module").enableCompileCache();
(await import("./strip-types.js")).allowTypeScript();
const { main } = await import("../src/cli/main.ts");
await main(process.argv.slice(2));
