import { dirname } from "node:path";
import { stripFrontmatter } from "@earendil-works/pi-coding-agent";
import type { Skill } from "../../plan/task.ts";

/**
 * An agent's own skills, in full, for its system prompt. Pi would only point at each file, which may have changed
 * since the run began, and which an agent without `read` cannot open.
 */
export function skillsText(skills: Skill[]): string[] {
	return skills.map(({ name, description, path, text }) =>
		[
			`<skill name=${JSON.stringify(name)}>`,
			`When it applies: ${description}`,
			`Its relative paths start from ${dirname(path)}.`,
			"",
			stripFrontmatter(text).trim(),
			"</skill>",
		].join("\n"),
	);
}
