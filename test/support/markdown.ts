/** A Markdown graph whose entry is its first node. JSON is YAML too. */
export function markdownFile(nodes, top = {}) {
	const graph = { entry: Object.keys(nodes)[0], nodes };
	return `---\n${JSON.stringify({ budget: 30, mode: "orchestrated", ...top, graph }, null, 2)}\n---\n`;
}

export function sh(script, ...args) {
	return ["sh", "-c", script, "sh", ...args];
}
