import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { offerCircuitry } from "./circuitry-tools.ts";
import type { FrontEnd } from "./front-end.ts";
import { TOOLS } from "./tool-definitions.ts";
import { registerViews } from "./views.ts";

/**
 * Pi runs this module afresh on `/reload`, `/new`, `/fork` and `/resume`. The instance that goes leaves its front end
 * here for the one that comes. A session that only starts, as a node's does, never takes it.
 */
const HANDOVER = Symbol.for("pi-graphlog.handover");
const shelf = globalThis as { [HANDOVER]?: FrontEnd };

let loading: Promise<typeof import("./front-end.ts")> | undefined;

function load(): NonNullable<typeof loading> {
	loading ??= import("./load.ts").then(({ loadFrontEnd }) => loadFrontEnd());
	return loading;
}

/** Suspended runs are looked for once Pi is up, so that its start does not wait for that. */
const REMINDER_MS = 300;

function remind(ctx: ExtensionContext): void {
	import("./load.ts")
		.then(({ loadReminder }) => loadReminder())
		.then((loaded) => loaded.remind(ctx.cwd, (text) => ctx.ui.notify(text, "warning")))
		// The session may have ended by then. Any trouble with the runs themselves is for `/graph runs` to report.
		.catch(() => {});
}

/** Only registers. Everything else is loaded on first use, so that Pi's start does not pay for it. */
export default function graphlog(pi: ExtensionAPI): void {
	let frontEnd: FrontEnd | undefined;
	let reminder: NodeJS.Timeout | undefined;
	const use = async (ctx: ExtensionContext): Promise<FrontEnd> => {
		const loaded = await load();
		frontEnd ??= new loaded.FrontEnd(pi, ctx);
		return frontEnd;
	};

	registerViews(pi);
	pi.registerCommand("graph", {
		description: "Run, steer and explain multi-agent graphs. Start with /graph demo",
		getArgumentCompletions: async (typed) => (await load()).completions(typed),
		handler: async (line, ctx) => (await use(ctx)).graph(line, ctx),
	});
	for (const name of ["pig", "pi-graph"]) {
		pi.registerCommand(name, {
			description: "pi-graph's commands: list, validate, visualize, run, resume, inspect, delete, skip",
			handler: async (line, ctx) => (await use(ctx)).pig(line, ctx),
		});
	}
	pi.registerCommand("flows", {
		description: "List the flows with their worst cases, or show the plan of one",
		handler: async (line, ctx) => (await use(ctx)).flows(line),
	});
	pi.registerCommand("run", {
		description: "Run a flow: /run <flow> <input>, or /run resume [run]",
		handler: async (line, ctx) => (await use(ctx)).run(line, ctx),
	});
	for (const tool of TOOLS) {
		pi.registerTool({
			...tool,
			execute: async (_id, args, signal, onUpdate, ctx) =>
				(await use(ctx)).tool({ name: tool.name, args, signal, onUpdate }),
		});
	}
	offerCircuitry(pi, async (call, ctx) => (await use(ctx)).tool(call));

	pi.on("input", async (input) => ((await frontEnd?.hear(input)) ? { action: "handled" } : undefined));
	pi.on("session_start", ({ reason }, ctx) => {
		if (reason === "startup" && ctx.hasUI) reminder = setTimeout(() => remind(ctx), REMINDER_MS).unref();
		const left = shelf[HANDOVER];
		if (reason === "startup" || !left) return;
		delete shelf[HANDOVER];
		frontEnd = left;
		left.attach(pi, ctx);
	});
	pi.on("session_shutdown", async ({ reason }) => {
		clearTimeout(reminder);
		if (reason === "quit") return frontEnd?.quit();
		await frontEnd?.detach();
		shelf[HANDOVER] = frontEnd;
	});
}
