import { visibleWidth } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { GRAPH_TOOLS } from "../../src/agent-tools.ts";
import { printable } from "../../src/commands/dialog.ts";
import { CIRCUITRY_TOOLS } from "../../src/pi/circuitry-tools.ts";
import { forModel } from "../../src/pi/output.ts";
import { pigLine } from "../../src/pi/pig.ts";
import { TOOLS } from "../../src/pi/tool-definitions.ts";
import { wrap } from "../../src/pi/views.ts";
import { splitLine, wordsOf } from "../../src/pi/words.ts";

test.each([
	["  status   last ", ["status", "last"]],
	['check "my graphs/a b.json"', ["check", "my graphs/a b.json"]],
	[String.raw`check 'C:\my graphs\new.json'`, ["check", String.raw`C:\my graphs\new.json`]],
	["run g don't touch the users' files", ["run", "g", "--", "don't touch the users' files"]],
	["run g 'tis  so\n\n- one\n- two -5", ["run", "g", "--", "'tis  so\n\n- one\n- two -5"]],
	['run g "fix the --watch flag" --yes', ["run", "g", "--yes", "--", "fix the --watch flag"]],
	[String.raw`run g say "hi" to \d+`, ["run", "g", "--", String.raw`say "hi" to \d+`]],
	["run --model a/b g fix --limit x=1 it", ["run", "--model", "a/b", "g", "--limit", "x=1", "--", "fix it"]],
	["run g fix it -- and soon", ["run", "g", "--", "fix it -- and soon"]],
	["run g --yes -- --force  is --bad", ["run", "g", "--yes", "--", "--force  is --bad"]],
	[
		'run g --input {"a": "} \\" b",  "c": [1, {}]} go',
		["run", "g", "--input", '{"a": "} \\" b",  "c": [1, {}]}', "--", "go"],
	],
	[`run g --input='{"a": 1}'`, ["run", "g", "--input", '{"a": 1}']],
	['run g --input {"a": 1, --yes', ["run", "g", "--input", '{"a": 1, --yes']],
	['resume last no --comment="too  long"', ["resume", "last", "--comment", "too  long", "--", "no"]],
	['resume last {"flag": "a --json b"}', ["resume", "last", "--", '{"flag": "a --json b"}']],
])("the line %j is split as it was meant", (line, words) => {
	expect(wordsOf(splitLine(line))).toEqual(words);
});

test.each([
	["", ["list"]],
	["--json", ["list", "--json"]],
	["validate", ["check"]],
	["visualize g", ["show", "--mermaid", "g"]],
	['run g {"a": 1}', ["run", "g", "--input", '{"a": 1}']],
	["run g use {a}", ["run", "g", "--", "use {a}"]],
	["inspect", ["runs"]],
	["inspect r a.b", ["inspect", "r", "a.b"]],
	["resume r yes --force", ["resume", "r", "--", "yes"]],
])("/pig %s stands for %j", (line, words) => {
	expect(pigLine(line).words).toEqual(words);
});

test("wrapping keeps what fits as it is, and no line is ever wider than the terminal", async () => {
	expect(wrap("a   b  *c*\n    one two three", 14)).toEqual(["a   b  *c*", "    one two", "    three"]);
	const text = fc.array(
		fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom("\t", "\n", "      ", "確認".repeat(30))),
	);
	const fits = (parts, width) => wrap(printable(parts.join("")), width).every((line) => visibleWidth(line) <= width);
	await fc.assert(fc.property(text, fc.integer({ min: 10, max: 80 }), fits), { seed: 1 });
});

test("text that is cut for the model keeps its end", () => {
	const cut = forModel(`${"é".repeat(9000)}\nResume: r1`, 1000);
	expect(cut).toMatch(/^é{500}\n… \d+ bytes left out …\né+\nResume: r1$/);
	expect(cut.length).toBeLessThan(1200);
});

test("the tools are the ones that nodes are denied, and their definitions are small", () => {
	expect([...TOOLS, ...CIRCUITRY_TOOLS].map(({ name }) => name)).toEqual(GRAPH_TOOLS);
	expect(JSON.stringify(TOOLS).length).toBeLessThan(3000);
});
