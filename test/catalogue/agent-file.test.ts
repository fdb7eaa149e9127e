import { expect, test } from "vitest";
import { readAgentFile } from "../../src/catalogue/agent-file.ts";
import { scratch } from "./scratch.ts";

const read = (text) => readAgentFile(scratch({ "file.md": text })("file.md"));
const withKeys = (lines) => read(`---\nname: scout\n${lines}\n---\nLook.\n`);

test("a definition is the same however it was saved", () => {
	const text = "---\nname: scout\nmodel: a/b:high\nthinking: off\nsystem_prompt_mode: append\n---\n\nOne.\nTwo.\n";
	const definition = { name: "scout", model: "a/b:high", thinking: "off", systemMode: "append", system: "One.\nTwo." };
	expect(read(text).definition).toEqual(definition);
	expect(read(`\uFEFF${text.replaceAll("\n", " \r\n")}`).definition).toEqual(definition);
});

test.each([
	["model: m", undefined],
	["tools: []", []],
	["tools:", []],
	["tools: read, bash", ["read", "bash"]],
	["tools: [read, 'bash']", ["read", "bash"]],
	["tools:\n  - read\n\n  # why not\n  - bash", ["read", "bash"]],
	['"tools": read', ["read"]],
	["tools:\n- read", ["read"]],
])("%j gives the same tools beside a line that is not YAML", (lines, tools) => {
	for (const before of ["", "description: Use when: stuck\n", "description: [draft] `x`\nstray words\n"]) {
		expect(withKeys(before + lines).definition).toMatchObject({ name: "scout", tools });
	}
});

test.each([
	["name: again", 3, /given twice/],
	["tools: [read, bash", 3, /not a tool's name/],
	["tools:\n\t- read", 4, /tab/],
	["model: [a]", 3, /must be text/],
])("%j breaks the definition, which keeps its name", (lines, line, message) => {
	expect(withKeys(lines)).toMatchObject({
		name: "scout",
		definition: undefined,
		diagnostics: [{ line, message: expect.stringMatching(message) }],
	});
});

test("a file that declares no name is broken under its own", () => {
	for (const text of ["Just words.", "---\nmodel: m\n---\n"]) {
		const { name, definition } = read(text);
		expect([name, definition]).toEqual(["file", undefined]);
	}
});
