import { pathText } from "../../plan/json.ts";
import type { Reading } from "../checks/unwritten.ts";
import { quoted, type Report } from "../report.ts";
import type { Interpolated } from "./interpolation.ts";

/** A program that can be given source code as an argument. */
type Interpreter = {
	names: string;
	/** The option that announces the source. What follows it in the same argument is source too. */
	script: RegExp;
	/** The options that take the next argument as their value. */
	valued?: RegExp;
	/** The source is not the next argument, but the first that is no option, or all that follow. */
	takes?: "operand" | "rest";
	/** What to write between the program's name and the placeholder. */
	safe: string;
};

const INTERPRETERS: Interpreter[] = [
	{
		names: "sh ash bash dash ksh mksh oksh zsh csh tcsh rbash yash",
		script: /^-[a-zA-Z]*c/,
		valued: /^(?:[-+][a-zA-Z]*[oO]c?|--rcfile|--init-file)$/,
		takes: "operand",
		safe: `-c, 'echo "$1"', sh`,
	},
	{ names: "fish", script: /^(?:-[a-zA-Z]*[cC]|--command|--init-command)/, safe: "-c, 'echo $argv[1]'" },
	{
		names: "node nodejs bun tsx ts-node",
		script: /^(?:-pe|-[ep]|--eval|--print)(?:=|$)/,
		valued: /^(?:-[rC]|--(?:require|import|loader|input-type|conditions|env-file))$/,
		safe: "-e, 'console.log(process.argv[1])', --",
	},
	{ names: "deno", script: /^eval$/, takes: "operand", safe: "run, script-file" },
	{
		names: "python pypy",
		script: /^-[bBdEiIOPqsSuvx]*c/,
		valued: /^-[WX]$/,
		safe: "-c, 'import sys; print(sys.argv[1])'",
	},
	{ names: "perl", script: /^-[0-9alnpstTwWX]*[eE]/, valued: /^-I$/, safe: "-e, 'print $ARGV[0]', --" },
	{ names: "ruby", script: /^-[alnpsvwW]*e/, valued: /^-[IrC]$/, safe: "-e, 'puts ARGV[0]', --" },
	{ names: "php", script: /^-[rBRE]/, valued: /^-[cd]$/, safe: "-r, 'echo $argv[1];', --" },
	{ names: "lua luajit rscript osascript", script: /^-e/, valued: /^-l$/, safe: "script-file" },
	{
		names: "pwsh powershell",
		script: /^-c(?:ommand)?$/i,
		valued: /^-(?:ex\w*|ep|wd|workingdirectory)$/i,
		takes: "rest",
		safe: "-File, script-file",
	},
	// `env -S` splits its argument into a command of its own.
	{ names: "env", script: /^(?:-[iv]*S|--split-string=?)/, valued: /^-[uC]$/, safe: "program" },
];

const BY_NAME = new Map(INTERPRETERS.flatMap((each) => each.names.split(" ").map((name) => [name, each] as const)));

/** Programs that run the command which their arguments go on to name. */
const WRAPPERS = new Set(
	[
		"env sudo doas nice ionice nohup setsid stdbuf time timeout flock chroot busybox xargs find",
		"npx npm pnpm yarn uv poetry pipenv bundle conda mise direnv docker podman kubectl",
	].flatMap((line) => line.split(" ")),
);

/** Refuses a placeholder in an argument that is run as source code, where a value could do anything. */
export function checkScript(argv: Interpolated[], report: Report): void {
	const wraps = WRAPPERS.has(programOf(argv[0]?.source ?? ""));
	const refused = new Set<Reading>();
	for (const [index, { source: program }] of (wraps ? argv : argv.slice(0, 1)).entries()) {
		const interpreter = BY_NAME.get(programOf(program));
		if (!interpreter) continue;
		for (const reading of scriptsIn(argv, index + 1, interpreter).flatMap(({ readings }) => readings)) {
			if (refused.size === refused.add(reading).size) continue;
			const placeholder = quoted(`{${pathText(reading.path)}}`);
			const cure = `Pass it as an argument, as in [${program}, ${interpreter.safe}, ${placeholder}]`;
			const message = `${placeholder} would be run as code by ${program}. ${cure}, or write "{{" and "}}" for braces.`;
			report.add("E-SCRIPT-INTERPOLATION", reading.at, message);
		}
	}
}

/** `python` for `/usr/bin/python3.12`. */
function programOf(word: string): string {
	const name = word.slice(word.lastIndexOf("/") + 1).toLowerCase();
	return /^([a-z-]+)[\d.]*(?:exe)?$/.exec(name)?.[1] ?? "";
}

/** The arguments from `start` on that are source. The options end at the first operand: the rest is the script's own. */
function scriptsIn(argv: Interpolated[], start: number, { script, valued, takes }: Interpreter): Interpolated[] {
	const scripts: Interpolated[] = [];
	const wordAt = (index: number): string => argv[index]?.source ?? "";
	let isAnnounced = false;
	for (let index = start; index < argv.length; index++) {
		const word = wordAt(index);
		const option = script.exec(word)?.[0];
		if (option !== undefined) {
			if (takes === "rest") return argv.slice(index + 1);
			isAnnounced = true;
			if (takes !== "operand" && option === word && !script.test(wordAt(index + 1))) index++;
			scripts.push(...argv.slice(index, index + 1));
		} else if (word === "--" || !/^[-+]/.test(word)) {
			const operand = word === "--" ? index + 1 : index;
			return isAnnounced && takes === "operand" ? [...scripts, ...argv.slice(operand, operand + 1)] : scripts;
		}
		// An unknown long option may take a value too, and a bare word is likelier that than a script's file.
		const mayTakeValue = !isAnnounced && /^--[\w-]+$/.test(word) && /^\w+$/.test(wordAt(index + 1));
		if (mayTakeValue || valued?.test(word)) index++;
	}
	return scripts;
}
