import yargs, { type Argv } from "yargs";
import type { Command, Front } from "./command.ts";
import { COMMANDS, JSON_FLAG, usageOf } from "./table.ts";

export function helpText(command: Command | undefined, { prefix, columns }: Front): Promise<string> {
	let help: Argv = yargs([]).scriptName(prefix).help(false).version(false).wrap(Math.min(columns, 110));
	if (!command) {
		for (const each of COMMANDS) help = help.command(usageOf(each), each.summary);
		return help.usage("$0 <command>").epilogue(`For a command's flags: ${prefix} help <command>`).getHelp();
	}
	const positionals = command.positionals.map(({ name, describe }) => `\n  ${name}: ${describe}`).join("");
	help = help.usage(`$0 ${usageOf(command)}\n\n${command.summary}.${positionals}`);
	for (const [name, { describe, value }] of Object.entries({ ...command.flags, json: JSON_FLAG })) {
		help = help.option(value ? `${name} ${value}` : name, { describe });
	}
	return help.getHelp();
}
