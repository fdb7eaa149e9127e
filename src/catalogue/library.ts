import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { faultOf, quoted } from "../formats/report.ts";
import { type AgentFile, readAgentFile } from "./agent-file.ts";
import { filesIn, isKind } from "./files.ts";
import { agentDir, isInside, nearestHolding, projectRoot, realPath } from "./places.ts";
import { SHIPPED_AGENTS, type Shelf } from "./shelves.ts";
import { type SkillFile, skillsIn } from "./skill-file.ts";
import { trustFolders } from "./trust.ts";

export type TemplatePath = { name: string; path: string };

/** Things by name from one place. `fault` says that the place cannot be read. */
export type Drawer<Thing> = { isProjects: boolean; open(): Contents<Thing> };
type Contents<Thing> = { things: Map<string, Thing>; fault?: string };

/** All that graphs can name from one working directory. Each folder is read once, when it is first needed. */
export class Library {
	readonly root: string;
	/** The top of the repository that the working directory is in, or with none, that directory. */
	readonly repository: string;
	readonly shelves: () => Shelf[];
	/** Highest first. */
	readonly templates: () => Drawer<string>[];
	/** The working directory and the folders above it that trusting the project means. */
	readonly #project: () => string[];
	readonly #agentFolders = new Map<string, Contents<AgentFile>>();
	readonly #skillFolders = new Map<string, Contents<SkillFile>>();

	constructor(cwd: string, shelves: () => Shelf[], fromPi: TemplatePath[] = []) {
		this.root = projectRoot(cwd);
		this.repository = nearestHolding(cwd, [".git"]) ?? realPath(cwd);
		this.shelves = once(shelves);
		this.#project = once(() => [...new Set([realPath(cwd), ...trustFolders(cwd)])]);
		this.templates = once(() => this.#templates(fromPi));
	}

	/** Pi's own folder is the user's even when the project is the home folder. */
	isProjects(path: string): boolean {
		return this.#project().some((folder) => isInside(path, folder)) && !isInside(path, realPath(agentDir()));
	}

	/** Highest first. `beside` are the folders that go with the graph, which are trusted as it is. */
	agents(beside: string[]): Drawer<AgentFile>[] {
		const shared = join(realPath(homedir()), ".agents");
		const user = [join(shared, "agents"), join(agentDir(), "agents"), shared, SHIPPED_AGENTS];
		const project = this.#project()
			.flatMap((root) => [join(root, ".pi", "agents"), join(root, ".agents", "agents"), join(root, ".agents")])
			.filter((folder) => !user.includes(folder));
		return [...new Set([...beside, ...project, ...user])].map((folder) => ({
			isProjects: project.includes(folder) && !beside.includes(folder),
			open: () => remembered(this.#agentFolders, folder, () => agentsIn(folder)),
		}));
	}

	/** Highest first. An agent's own skills are trusted as it is. */
	skills(agent: { name: string; path: string }): Drawer<SkillFile>[] {
		const own = skillsBeside(agent);
		const project = this.#project().map((root) => join(root, ".pi", "skills"));
		return [own, ...project, join(agentDir(), "skills")].map((folder) => ({
			isProjects: project.includes(folder),
			open: () => remembered(this.#skillFolders, folder, () => skillsIn(folder)),
		}));
	}

	#templates(fromPi: TemplatePath[]): Drawer<string>[] {
		const folders = this.#project().map((root) => join(root, ".pi"));
		const inFolder = (folder: string, isProjects: boolean): Drawer<string> => ({
			isProjects,
			open: once(() => templatesIn(join(folder, "prompts"))),
		});
		const isOwn = (path: string): boolean => this.isProjects(path) && folders.some((folder) => isInside(path, folder));
		const listed = (isProjects: boolean): Drawer<string> => ({
			isProjects,
			open: once(() => {
				const templates = fromPi.filter(({ path }) => isOwn(realPath(path)) === isProjects);
				// As in Pi, the first of a name wins.
				return { things: new Map(templates.reverse().map(({ name, path }) => [name, path])) };
			}),
		});
		return [
			...folders.map((folder) => inFolder(folder, true)),
			inFolder(agentDir(), false),
			listed(true),
			listed(false),
		];
	}
}

/** Where a graph file's own agent definitions may be. */
export function foldersBeside(path: string): string[] {
	return [join(dirname(path), "agents"), join(dirname(dirname(path)), "agents")];
}

/** Where an agent's own skills may be. */
export function skillsBeside({ name, path }: { name: string; path: string }): string {
	return join(dirname(path), basename(name), "skills");
}

function markdownIn(folder: string, fits: RegExp): { paths: string[]; fault?: string } {
	const { paths, fault } = isKind(folder, "isFile") ? { paths: [] } : filesIn(folder, fits);
	return { paths, fault: fault && `${folder}: ${fault}` };
}

function templatesIn(folder: string): Contents<string> {
	const { paths, fault } = markdownIn(folder, /\.md$/);
	return { things: new Map(paths.map((path) => [basename(path, ".md"), path])), fault };
}

function agentsIn(folder: string): Contents<AgentFile> {
	const { paths, fault } = markdownIn(folder, /(?<!\.chain)\.md$/);
	const things = new Map<string, AgentFile>();
	for (const file of paths.map(readAgentFile)) {
		const rival = things.get(file.name)?.source.path;
		const message = `${rival} also defines the agent ${quoted(file.name)}. Rename or remove one.`;
		const diagnostics = [faultOf(file.source.path, "DUPLICATE_GRAPH_NAME", message)];
		things.set(file.name, rival ? { ...file, definition: undefined, diagnostics } : file);
	}
	return { things, fault };
}

function once<Value extends object>(make: () => Value): () => Value {
	let value: Value | undefined;
	return () => {
		value ??= make();
		return value;
	};
}

export function remembered<Key, Value>(values: Map<Key, Value>, key: Key, make: () => Value): Value {
	const value = values.get(key) ?? make();
	values.set(key, value);
	return value;
}
