import type { ErrorObject, ValidateFunction } from "ajv";
import { faultIn, type Json, type JsonObject } from "../../plan/json.ts";

export type Schema = JsonObject | boolean;

/** Says what is wrong with a value, by field, or `undefined` when it may be the node's output. */
export type Check = (value: Json) => string | undefined;

const MAX_ERRORS = 8;

/** By the schema's text, because a plan that is read back from a log is a new object each time. */
const checks = new Map<string, Promise<Check>>();

/** Rejects when the schema itself is not valid. */
export function checkFor(schema: Schema): Promise<Check> {
	const key = JSON.stringify(schema);
	const check = checks.get(key) ?? compile(schema).then(explaining);
	checks.set(key, check);
	return check;
}

/** Most schemas name no draft. The two differ only in how they write a tuple, so the one that compiles is meant. */
async function compile(schema: Schema): Promise<ValidateFunction> {
	const { fullFormats: formats } = await import("ajv-formats/dist/formats.js");
	const options = { strict: false, allErrors: true, ownProperties: true, logger: false, formats } as const;
	const plain = typeof schema === "boolean" ? schema : { ...schema, $schema: undefined, $async: undefined };
	const { Ajv2020 } = await import("ajv/dist/2020.js");
	try {
		return new Ajv2020(options).compile(plain);
	} catch {
		const { Ajv } = await import("ajv");
		return new Ajv(options).compile(plain);
	}
}

function explaining(validate: ValidateFunction): Check {
	return (value) => {
		const fault = faultIn(value);
		if (fault || validate(value)) return fault;
		const errors = [...new Set(validate.errors?.map(describe))];
		const more = errors.length > MAX_ERRORS ? [`and ${errors.length - MAX_ERRORS} more`] : [];
		return [...errors.slice(0, MAX_ERRORS), ...more].join("; ");
	};
}

function describe({ instancePath, keyword, params, message }: ErrorObject): string {
	const path = pointerPath(instancePath);
	const field = (...more: string[]): string =>
		path.length + more.length === 0 ? "the value" : `"${[...path, ...more].join(".")}"`;
	switch (keyword) {
		case "additionalProperties":
		case "unevaluatedProperties":
			return `${field(params.additionalProperty ?? params.unevaluatedProperty)} is not an allowed field`;
		case "required":
			return `${field(params.missingProperty)} is missing`;
		case "enum":
			return `${field()} must be one of ${JSON.stringify(params.allowedValues)}`;
		case "const":
			return `${field()} must be ${JSON.stringify(params.allowedValue)}`;
		default:
			return `${field()} ${message}`;
	}
}

/** The keys that a JSON pointer names. */
export function pointerPath(pointer: string): string[] {
	const [, ...keys] = pointer.split("/");
	return keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}
