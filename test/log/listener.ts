import { listen } from "../../src/runtime/socket.ts";

const { address } = await listen(process.argv[2], async (request, reply) => {
	console.log(request);
	await reply.send(request);
	if (request === "hold") await new Promise(() => {});
});
console.log(address);
// Nothing else keeps this process alive.
process.stdin.resume();
