import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ERRORS, SHAPE_ERRORS, WARNINGS } from "../../src/formats/codes.ts";
import { agent, edge, human, set, when } from "../support/graphs.ts";
import { codesOf, compileText, faultsOf, fileWith } from "./files.ts";

const graph = (fields) => fileWith({}, fields);
const b = (node) => graph({ nodes: { b: node } });
const testing = (condition, key = "edges") => graph({ [key]: [{ from: "a", cases: [{ when: condition, to: "b" }] }] });
const route = (from) => when(from, ["input", "exists"], "b");
const shared = (context = {}, fields = {}) => ({ context: { mode: "shared", ...context }, ...fields });
const thread = (fields = {}) => agent({ context: { threadKey: "t" }, ...fields });
const unstored = { response: { storeOutput: false } };
const forEach = { in: "input.files", max: 9 };
const artifact = { storage: "artifact" };

/** A code, a file with that fault, the text at its place, and any other codes that come with it. */
const CASES = [
	["GRAPH_FILE", '{"name": "x" "entry": "a"}', '"entry"'],
	["DUPLICATE_KEY", JSON.stringify(graph({})).replace(/}$/, ',"name":"again"}'), '"name":"again"'],
	["DUPLICATE_KEY", graph({ reducers: { "x.y": "sum", "x . y": "max" } }), '"x . y"'],
	["UNKNOWN_FIELD", fileWith({ modle: "m" }), '"modle"'],
	["SCHEMA_VERSION", graph({ schemaVersion: 1 }), "1"],
	["SCHEMA_VERSION", graph({ schemaVersion: undefined }), "{"],
	["GRAPH_NAME", graph({ name: " " }), '" "'],
	["NODE_TYPE", b({ type: "agnet" }), '"agnet"'],
	["NODE_TYPE", b({}), '"b"'],
	["NODE_ID", graph({ nodes: { __end__: agent() } }), '"__end__"'],
	["NODE_ID", graph({ nodes: { ["__proto__"]: agent() } }), '"__proto__"'],
	["NODE_ID", graph({ nodes: { "Step 1.": agent() } }), '"Step 1."'],
	["STATE_PATH", fileWith({ output: "x..y" }), '"x..y"'],
	["STATE_PATH", graph({ reducers: { constructor: "sum" } }), '"constructor"'],
	["STATE_PATH", fileWith({ output: `${"x.".repeat(200)}x` }), '"x.x'],
	["CONDITION", testing({ all: [] }), "[]"],
	["CONDITION", testing({ not: {}, path: "input" }), "{"],
	["CONDITION", testing({ path: "input", op: "equals", value: 1 }), '"equals"'],
	["SET_ASSIGNMENT_SOURCE", b(set("x", null, { from: "input" })), "{"],
	["SET_ASSIGNMENT_SOURCE", b(set("x", 1, { mode: "unset" })), "{"],
	["FOR_EACH", fileWith({ forEach, context: { mode: "thread" } }), '"thread"'],
	["FOR_EACH", fileWith({ forEach, ...shared() }), '"shared"'],
	["FOR_EACH", b({ ...set("x", 1), forEach }), '"forEach"'],
	["CALL_GRAPH", b({ type: "call", graph: "gone" }), '"gone"'],
	["UNKNOWN_FIELD", b({ type: "call", graph: "gone", retry: {} }), '"retry"', "CALL_GRAPH"],
	["ERROR_ROUTE", fileWith({ onError: { strategy: "route" } }), '"strategy"'],
	["ERROR_ROUTE", fileWith({ onError: { to: "b" } }), '"to"'],
	["GRAPH_STRUCTURE", fileWith({ retry: { maxAttempts: 1.5 } }), "1.5"],
	["GRAPH_STRUCTURE", fileWith({ prompt: undefined }), '"a"'],
	["GRAPH_STRUCTURE", graph({ initialState: { x: [{ prototype: 1 }] } }), '"prototype"'],
	["GRAPH_STRUCTURE", JSON.stringify(b(set("x", 77))).replace("77", "1e999"), "1e999"],
	["EMPTY_GRAPH", { ...graph({ edges: [] }), nodes: {} }, '"nodes"', "UNKNOWN_TARGET"],
	["UNKNOWN_TARGET", graph({ edges: [edge("a", ["b", "c"])] }), '"c"'],
	["UNKNOWN_TARGET", graph({ entry: "__end__" }), '"__end__"', "UNREACHABLE_NODE"],
	["EDGE_SOURCE", graph({ edges: [edge(["a", "c"], "b")] }), '"c"'],
	["CONDITIONAL_EDGE_SOURCE", graph({ edges: [route("a"), route("c")] }), '"c"'],
	["ROUTE_SOURCE", graph({ routes: [route("c")] }), '"c"'],
	["DUPLICATE_CONDITIONAL_EDGE", graph({ edges: [route("a"), route("a")] }), '"a"'],
	["DUPLICATE_ROUTE", graph({ routes: [route("a"), route("a")] }), '"a"'],
	["CONDITION_VALUE", testing({ path: "input", op: "eq" }, "routes"), '"eq"'],
	["CONDITION_VALUE", testing({ path: "input", op: "exists", value: true }), "true"],
	["CONDITION_VALUE", testing({ path: "input", op: "gt", value: null }), "null"],
	["CONDITION_VALUE", testing({ path: "input", op: "matches", value: 7 }), "7"],
	["CONDITION_REGEX", testing({ not: { path: "input", op: "matches", value: "(" } }), '"("'],
	["TEMPLATE_PATH", fileWith({ prompt: 'One\n"{{input}}"\t{{ x. }}' }), "{{ x. }}"],
	["HUMAN_OPTIONS", b(human("select")), '"select"'],
	["READ_ONLY_TOOLS", fileWith({ readOnly: true, tools: ["read", "bash"] }), '"bash"'],
	["WEB_TOOLS_REQUIRE_EXTENSIONS", fileWith({ tools: ["web_search"], loadExtensions: false }), '"web_search"'],
	["WEB_TOOLS_REQUIRE_EXTENSIONS", fileWith({ tools: ["fetch_content"] }), '"fetch_content"'],
	["RESPONSE_SCHEMA", fileWith({ response: { schema: { properties: { ok: { title: "t" } } } } }), '"ok"'],
	["RESPONSE_SCHEMA_FORMAT", fileWith({ response: { schema: true, format: "text" } }), '"text"'],
	["RESPONSE_MEDIA_TYPE", fileWith({ response: { ...artifact, mediaType: "" } }), '""'],
	["ARTIFACT_REFERENCE_NOT_STORED", fileWith({ response: { ...artifact, storeOutput: false } }), "false"],
	["SHARED_COMPACT_OUTPUT_REQUIRED", fileWith(shared({}, unstored)), "false"],
	["THREAD_KEY", fileWith({ context: { threadKey: "t\n" } }), '"t\\n"'],
	["THREAD_KEY", fileWith({ context: { threadKey: "t".repeat(129) } }), '"ttt'],
	["THREAD_KEY_MODE", fileWith(shared({ threadKey: "t" })), '"threadKey"'],
	["SHARED_CONTEXT_FIELD", fileWith({ context: { maxMessages: 1 } }), '"maxMessages"'],
	["THREAD_CWD_MISMATCH", graph({ nodes: { a: thread(), b: thread({ cwd: "src" }) } }), '"src"'],
	["PARALLEL_THREAD_CONTEXT", graph({ entry: ["a", "b"], nodes: { a: thread(), b: thread() } }), "["],
	["SHARED_MESSAGES_DUPLICATE_READ", fileWith(shared({ messagesPath: "x.y" }, { reads: ["x"] })), '"x"'],
	["SHARED_MESSAGES_DUPLICATE_TEMPLATE", fileWith(shared({}, { systemPrompt: "See {{messages}}" })), "{{messages}}"],
	[
		"SHARED_OUTPUT_OVERLAP",
		fileWith(shared({}, { output: "messages.mine" })),
		'"messages.mine"',
		"POSSIBLE_PARALLEL_STATE_CONFLICT",
	],
	["SHARED_MESSAGES_REDUCER", fileWith(shared(), { reducers: { messages: "append" } }), '"append"'],
	["SINGLE_NODE_GRAPH", graph({ nodes: { b: undefined }, edges: [] }), '"nodes"'],
	["DEFAULT_LIMITS", graph({ limits: undefined }), "{"],
	["UNREACHABLE_NODE", graph({ edges: [edge("b", "b")] }), '"b": {'],
	["UNWRITTEN_PATH", b(agent({ prompt: "{{outputs.a}} {{outputs.c}}" })), "{{outputs.c}}"],
	["REVIEWER_NOT_READ_ONLY", fileWith({ purpose: "reviewer" }), '"reviewer"'],
	[
		"REVIEWER_CONTEXT_NOT_ISOLATED",
		fileWith({ purpose: "reviewer", readOnly: true, context: undefined }),
		'"reviewer"',
	],
	["RETRY_REQUIRES_IDEMPOTENCY", fileWith({ retry: { maxAttempts: 2 } }), '"retry"'],
	["THREAD_RETRY_APPENDS_HISTORY", b(thread({ retry: { maxAttempts: 2 }, idempotent: true })), '"retry"'],
	["OUTPUT_PATH_IGNORED", fileWith({ output: "x", ...unstored }), '"x"'],
	["UNKNOWN_SCHEMA_KEYWORD", fileWith({ response: { schema: { type: "object", requierd: [] } } }), '"requierd"'],
	["DUPLICATE_STATE_INJECTION", fileWith({ prompt: "{{input.x}}", reads: ["input.x"] }), '"input.x"'],
	["OVERLAPPING_STATE_INJECTION", fileWith({ prompt: "{{input.x}}", reads: ["input"] }), '"input"'],
	["SHARED_FULL_CAPTURE", fileWith(shared({ capture: "full" }, unstored)), '"full"'],
	["SHARED_OUTPUT_DUPLICATED", fileWith(shared({ capture: "assistant-only" })), '"assistant-only"'],
	[
		"ARTIFACT_SHARED_INLINE_CAPTURE",
		fileWith(shared({ capture: "assistant-only" }, { response: artifact })),
		'"assistant-only"',
		"SHARED_OUTPUT_DUPLICATED",
	],
	[
		"SHARED_RETENTION_MISMATCH",
		fileWith(shared({ maxStoredMessages: 4 }), { nodes: { b: agent(shared({ maxStoredMessages: 5 })) } }),
		"5",
	],
	[
		"POSSIBLE_PARALLEL_STATE_CONFLICT",
		fileWith({ output: "x" }, { entry: ["a", "b"], nodes: { b: set("x", 1) } }),
		"[",
	],
	["POSSIBLE_PARALLEL_STATE_CONFLICT", graph({ entry: ["a", "b"], nodes: { b: set("outputs", {}) } }), "["],
	[
		"ACCUMULATING_REDUCER_IN_CYCLE",
		fileWith({ output: "x" }, { reducers: { x: "append" }, edges: [edge("a", "b"), edge("b", "a")] }),
		'"a": {',
	],
	["ACCUMULATING_REDUCER_IN_CYCLE", fileWith(shared(), { edges: [edge("a", ["a", "b"])] }), '"a": {'],
];

/** These are about folders, and are tested with the catalogue. */
const OF_THE_CATALOGUE = ["GRAPH_DIR_READ", "DUPLICATE_GRAPH_NAME", "PROJECT_GRAPH_UNTRUSTED", "AGENT_SETTING_IGNORED"];

test.each(CASES)("%s (%#)", (code, file, text, ...others) => {
	const faults = faultsOf(file);
	expect(new Set(faults.map((fault) => fault.code))).toEqual(new Set([code, ...others]));
	expect(faults.find((fault) => fault.code === code).at.slice(0, text.length)).toBe(text);
	const { plan } = compileText(typeof file === "string" ? file : JSON.stringify(file));
	expect(plan === undefined).toBe(ERRORS.includes(code));
});

test("every code has a case", () => {
	const tested = new Set([...CASES.map(([code]) => code), ...OF_THE_CATALOGUE]);
	expect(tested).toEqual(new Set([...ERRORS, ...WARNINGS]));
});

test("the manual lists exactly the codes, each under its severity", () => {
	const sections = readFileSync(new URL("../../docs/diagnostics.md", import.meta.url), "utf8").split("\n## ");
	const under = (heading) =>
		sections
			.filter((section) => heading.test(section.split("\n")[0]))
			.flatMap((section) => [...section.matchAll(/^\| `(\w+)` \|/gm)].map(([, code]) => code))
			.sort();
	expect(under(/^Shape errors$/)).toEqual(SHAPE_ERRORS.toSorted());
	expect(under(/errors$/)).toEqual(ERRORS.toSorted());
	expect(under(/^Warnings|warnings$/)).toEqual(WARNINGS.toSorted());
});

test.each([
	["the starting file", graph({ $schema: "./graph.schema.json" })],
	["a dotted id with an output of its own", graph({ nodes: { "1.": agent({ output: "x" }) }, entry: ["a", "1."] })],
	["an unused value in the old dialect", testing({ path: "input", op: "truthy", value: true }, "routes")],
	["one folder spelt two ways", graph({ nodes: { a: thread({ cwd: "./src/" }), b: thread({ cwd: "x/../src" }) } })],
	["one node twice in a list", graph({ edges: [edge("a", ["b", "b"])], nodes: { b: thread() } })],
	[
		"parallel writes through a reducer",
		fileWith({ output: "x" }, { entry: ["a", "b"], nodes: { b: set("x", 1) }, reducers: { x: "collect" } }),
	],
	[
		"an error record in place of the output",
		fileWith({ output: "x", onError: { strategy: "continue", output: "x" } }, { entry: ["a", "b"] }),
	],
	["a bounded channel in a loop", fileWith(shared({ maxStoredMessages: 4 }), { edges: [edge("a", ["a", "b"])] })],
	["a list that grows after a loop", graph({ reducers: { "outputs.b": "append" }, edges: [edge("a", ["a", "b"])] })],
	["a node that only a failure leads to", fileWith({ onError: { strategy: "route", to: "b" } }, { edges: [] })],
])("%s is no fault", (_, file) => {
	expect(faultsOf(file)).toEqual([]);
});

test("faults of every kind come at once, in order, with what was probably meant", () => {
	const nodes = { writer: agent({ thinking: "hihg", prompt: "{{.}}" }), b: human("select", { pasue: true }) };
	const edges = [{ from: "a", case: [] }, edge("a", "writter"), edge("b", "END")];
	expect(faultsOf(graph({ name: 7, nodes, edges })).map(({ message }) => message)).toEqual([
		'"name" must be a string that is not blank, not 7.',
		'This item of "edges" needs "cases".',
		'This item of "edges" takes no "case". Did you mean "cases"?',
		'There is no node "writter". Did you mean "writer"?',
		'There is no node "END". A branch ends at "__end__".',
		'A "select" question needs one or more "options".',
		'"b" takes no "pasue". Did you mean "pause"?',
		'"." is not a path: it has an empty segment.',
		'"thinking" must be "off", "minimal", "low", "medium", "high", "xhigh" or "max", not "hihg". Did you mean "high"?',
	]);
});

test("a misspelt key is not also blamed on the nodes that it cuts off", () => {
	expect(codesOf(graph({ edges: undefined, egdes: [edge("a", "b")] }))).toEqual(["UNKNOWN_FIELD"]);
});

describe("a path that nothing writes", () => {
	const closed = { type: "object", properties: { approved: { type: "boolean" } }, additionalProperties: false };
	const writing = (response) => ({ a: agent({ output: "x", response }) });
	const warnings = (path, nodes, fields = {}) =>
		faultsOf(graph({ nodes: { ...nodes, b: agent({ reads: [path] }) }, ...fields })).map(({ message }) => message);

	test.each([
		["input.any.thing", {}],
		["x.y", {}, { initialState: { x: { y: null } } }],
		["x", { a: agent({ output: "x.y" }) }],
		["x.any", writing({ format: "json" })],
		["x.any", writing({ schema: { type: "object" } })],
		["x.approved", writing({ schema: closed })],
		["x.preview", writing(artifact)],
		["x.any", { a: human("input", { output: "x" }) }],
		["x.any", { a: set("x", undefined, { from: "input" }) }],
		["errors.a.code", { a: agent({ onError: { strategy: "continue" } }) }],
		["messages", { a: agent(shared()) }],
	])("%s is written (%#)", (path, nodes, fields) => {
		expect(warnings(path, nodes, fields)).toEqual([]);
	});

	test.each([
		["inptu.task", {}, 'Did you mean "input.task"?'],
		["x.aproved", writing({ schema: closed }), 'Did you mean "x.approved"?'],
		["x.approved", writing({}), '"a" answers in text'],
		["x.0", writing({ format: "json" }), '"x" is a list', { reducers: { x: "collect" } }],
		["x.z", { a: set("x", { y: 1 }) }, 'Did you mean "x.y"?'],
		["x", { a: set("x", undefined, { mode: "unset" }) }, ""],
		["errors.a", {}, ""],
		["messages", { a: agent(shared({ capture: "none" })) }, ""],
	])("%s is not (%#)", (path, nodes, hint, fields) => {
		const message = `Nothing writes "${path}", so it is always missing. ${hint}`.trim();
		expect(warnings(path, nodes, fields)).toEqual([expect.stringContaining(message)]);
	});

	test("conditions and results are checked too", () => {
		const file = { ...testing({ any: [{ path: "gone", op: "exists" }] }), result: { paths: ["lost"] } };
		expect(faultsOf(file).map(({ at }) => at)).toEqual(['"gone",', '"lost"']);
	});
});
