import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Source } from "../formats/diagnostic.ts";
import { Report } from "../formats/report.ts";
import type { SkillDefinition } from "../formats/surroundings.ts";
import { frontmatterOf } from "../formats/yaml.ts";
import { messageOf } from "../plan/refusal.ts";
import { fieldsOf } from "./agent-file.ts";
import { isKind, readSource } from "./files.ts";

/** With a `fault` the file could not be read. */
export type SkillFile = { name: string; source: Source; definition: SkillDefinition; fault?: string };

/** Links can lead in a circle. */
const MAX_DEPTH = 4;

export function skillsIn(folder: string): { things: Map<string, SkillFile>; fault?: string } {
	try {
		return {
			things: new Map(
				pathsIn(folder, MAX_DEPTH)
					.map(readSkillFile)
					.map((skill) => [skill.name, skill]),
			),
		};
	} catch (error) {
		return { things: new Map(), fault: `${folder}: The folder cannot be read: ${messageOf(error)}.` };
	}
}

/** As in Pi, a folder with a SKILL.md is one skill, and any other may group several. */
function pathsIn(folder: string, depth: number): string[] {
	const path = join(folder, "SKILL.md");
	if (isKind(path, "isFile")) return [path];
	if (depth === 0 || !isKind(folder, "isDirectory")) return [];
	const names = readdirSync(folder).filter((name) => !name.startsWith(".") && name !== "node_modules");
	return names.sort().flatMap((name) => pathsIn(join(folder, name), depth - 1));
}

/** A skill goes by the name that it declares, or else by its folder's. */
function readSkillFile(path: string): SkillFile {
	const { source, fault } = readSource(path);
	const frontmatter = frontmatterOf(source.text);
	const fields = frontmatter && fieldsOf(new Report(source), frontmatter);
	const word = (key: string): string => String(fields?.get(key)?.value ?? "").trim();
	const definition = { description: word("description"), isHidden: word("disable-model-invocation") === "true" };
	return { name: word("name") || basename(dirname(path)), source, definition, fault };
}
