import parser from "yargs-parser";
import { Refusal } from "../plan/refusal.ts";
import type { Command } from "./command.ts";
import { COMMANDS, JSON_FLAG, usageOf } from "./table.ts";

/** By the name of the positional or flag. */
export type Args = Record<string, unknown>;

export async function commandNamed(name: string): Promise<Command> {
	const command = COMMANDS.find((each) => each.name === name);
	if (command) return command;
	const names = COMMANDS.map((each) => each.name);
	throw new Refusal("UNKNOWN_COMMAND", `There is no command "${name}".${await suggestion(name, names)}`, ["help"]);
}

/** This is yargs's parser alone. The rest of yargs takes longer to load than `status` takes to run, and serves `help`. */
export async function parseArgs(command: Command, words: string[]): Promise<Args> {
	const flags = { ...command.flags, json: JSON_FLAG } as Command["flags"];
	const names = Object.keys(flags);
	const { argv, error } = parser.detailed(words, {
		string: names.filter((name) => flags[name]?.value),
		boolean: names.filter((name) => !flags[name]?.value),
		narg: Object.fromEntries(names.map((name) => [name, flags[name]?.value ? 1 : 0]).filter(([, count]) => count)),
		configuration: {
			"boolean-negation": false,
			"camel-case-expansion": false,
			"dot-notation": false,
			"parse-numbers": false,
			"parse-positional-numbers": false,
			"short-option-groups": false,
		},
	});
	const refuse = (problem: string): Refusal =>
		new Refusal("USAGE", `${problem}\nUsage: ${usageOf(command)}`, [`help ${command.name}`]);

	if (error) throw refuse(`--${error.message.split(": ").at(-1)} needs a value.`);
	const { _: given, ...args } = argv;
	for (const [name, value] of Object.entries(args)) {
		const flag = Object.hasOwn(flags, name) ? flags[name] : undefined;
		if (!flag) {
			const hint = (await suggestion(name, names)) || ' Text that begins with a dash goes after "--".';
			throw refuse(`${command.name} has no flag ${name.length > 1 ? "--" : "-"}${name}.${hint}`);
		}
		if (flag.repeated) args[name] = [value].flat();
		else if (flag.value && Array.isArray(value)) throw refuse(`--${name} can be given only once.`);
		if (flag.value && [value].flat().some((each) => !each)) throw refuse(`--${name} needs a value: ${flag.value}.`);
	}
	const rest = given.map(String);
	for (const { name, optional, rest: takesRest } of command.positionals) {
		if (rest.length > 0) args[name] = rest.splice(0, takesRest ? rest.length : 1).join(" ");
		else if (!optional) throw refuse(`${command.name} needs <${name}>.`);
	}
	if (rest.length > 0) throw refuse(`${command.name} does not take "${rest[0]}".`);
	return args;
}

async function suggestion(name: string, known: string[]): Promise<string> {
	return (await import("../plan/nearest.ts")).didYouMean(name, known);
}
