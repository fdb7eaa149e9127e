import { basename } from "node:path";
import { quoted, type Report } from "../report.ts";
import type { Interpolated } from "./interpolation.ts";

/** A program that can be given source code as an argument. */
type Interpreter = {
	name: RegExp;
	/** The option that announces the source. What follows it in the same argument is source too. */
	script: RegExp;
	/** The options that take the next argument as their value. */
	valued?: RegExp;
	/** The source is not the next argument, but the first that is no option, or all that follow. */
	takes?: "operand" | "rest";
	/** What to write after the program's name, with `X` for the placeholder. */
	safe: string;
};

const FROM_A_FILE = "script-file, X";

const INTERPRETERS: Interpreter[] = [
	{
		name: /^(?:[bd]?a|[mo]?k|z|t?c|rba|ya)?sh$/,
		script: /^-[a-zA-Z]*c/,
		valued: /^(?:[-+][a-zA-Z]*[oO]c?|--rcfile|--init-file)$/,
		takes: "operand",
		safe: `-c, 'echo "$1"', sh, X`,
	},
	{ name: /^fish$/, script: /^(?:-[a-zA-Z]*[cC]|--command|--init-command)/, safe: "-c, 'echo $argv[1]', X" },
	{
		name: /^(?:node|nodejs|bun|tsx|ts-node)$/,
		script: /^(?:-pe|-[ep]|--eval|--print)(?:=|$)/,
		valued: /^(?:-[rC]|--(?:require|import|loader|input-type|conditions|env-file))$/,
		safe: "-e, 'console.log(process.argv[1])', --, X",
	},
	{ name: /^deno$/, script: /^eval$/, takes: "operand", safe: "eval, 'console.log(Deno.args[0])', --, X" },
	{
		name: /^(?:python|pypy)$/,
		script: /^-[bBdEiIOPqsSuvx]*c/,
		valued: /^-[WX]$/,
		safe: "-c, 'import sys; print(sys.argv[1])', X",
	},
	{ name: /^perl$/, script: /^-[0-9alnpstTwWX]*[eE]/, valued: /^-I$/, safe: "-e, 'print $ARGV[0]', --, X" },
	{ name: /^ruby$/, script: /^-[alnpsvwW]*e/, valued: /^-[IrC]$/, safe: "-e, 'puts ARGV[0]', --, X" },
	{ name: /^php$/, script: /^-[rBRE]/, valued: /^-[cd]$/, safe: "-r, 'echo $argv[1];', --, X" },
	{ name: /^(?:lua|luajit|rscript|osascript)$/, script: /^-e/, valued: /^-l$/, safe: FROM_A_FILE },
	{
		name: /^(?:pwsh|powershell)$/,
		script: /^-c(?:ommand)?$/i,
		valued: /^-(?:ex\w*|ep|wd|workingdirectory)$/i,
		takes: "rest",
		safe: `-File, ${FROM_A_FILE}`,
	},
];

/** Programs that run the command which their arguments go on to name. */
const WRAPPERS = new Set(
	[
		"env sudo doas nice ionice nohup setsid stdbuf time timeout flock chroot busybox xargs find",
		"npx npm pnpm yarn uv poetry pipenv bundle conda mise direnv docker podman kubectl",
	].flatMap((line) => line.split(" ")),
);

/** Refuses a placeholder in an argument that is run as source code, where a value could do anything. */
export function checkScript(argv: Interpolated[], report: Report): void {
	const names = argv.map(({ source }) => programOf(source));
	const candidates = WRAPPERS.has(names[0] ?? "") ? names : names.slice(0, 1);
	const start = candidates.findIndex((name) => interpreterOf(name));
	const interpreter = interpreterOf(names[start] ?? "");
	const refuse = (scripts: Interpolated[], program: string, safe: string): void => {
		for (const { path, at } of scripts.flatMap(({ readings }) => readings)) {
			const placeholder = quoted(`{${path.join(".")}}`);
			const cure = `Pass it as an argument, as in [${program}, ${safe.replace(/X$/, placeholder)}]`;
			const message = `${placeholder} would be run as code by ${program}. ${cure}, or write "{{" and "}}" for braces.`;
			report.add("E-SCRIPT-INTERPOLATION", at, message);
		}
	};
	if (interpreter) refuse(scriptsIn(argv.slice(start + 1), interpreter), argv[start]?.source ?? "", interpreter.safe);
	if (names[0] === "env") refuse(scriptsIn(argv.slice(1), ENV_SPLIT), "env", ENV_SPLIT.safe);
}

/** `env -S` splits its argument into a command of its own. */
const ENV_SPLIT: Interpreter = {
	name: /^env$/,
	script: /^(?:-[iv]*S|--split-string=?)/,
	valued: /^-[uC]$/,
	safe: "program, X",
};

/** `python` for `/usr/bin/python3.12`. */
function programOf(word: string): string {
	return word.length > 256 ? "" : basename(word.toLowerCase(), ".exe").replace(/[\d.]+$/, "");
}

function interpreterOf(program: string): Interpreter | undefined {
	return INTERPRETERS.find(({ name }) => name.test(program));
}

/** The arguments that are source. The options end at the first operand: whatever follows that is the script's own. */
function scriptsIn(args: Interpolated[], { script, valued, takes }: Interpreter): Interpolated[] {
	const scripts: Interpolated[] = [];
	let isAnnounced = false;
	for (let index = 0; index < args.length; index++) {
		const { source } = args[index] as Interpolated;
		const option = script.exec(source)?.[0];
		if (option !== undefined) {
			if (takes === "rest") return args.slice(index + 1);
			isAnnounced = true;
			const isAttached = takes === "operand" || option !== source;
			scripts.push(...args.slice(isAttached ? index : ++index, index + 1));
		} else if (source === "--" || !/^[-+]/.test(source)) {
			const operand = source === "--" ? index + 1 : index;
			return isAnnounced && takes === "operand" ? [...scripts, ...args.slice(operand, operand + 1)] : scripts;
		}
		if (valued?.test(source)) index++;
	}
	return scripts;
}
