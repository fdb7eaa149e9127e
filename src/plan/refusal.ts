/** A request that was turned down before it changed anything. Front ends show it without a stack trace. */
export class Refusal extends Error {
	readonly code: string;
	/** Commands worth trying next, without the `graphlog` or `/graph` that the front end puts before them. */
	readonly next: string[];
	/** More for a program to read, beside the code and the message. */
	readonly details: object | undefined;

	constructor(code: string, message: string, next: string[] = [], details?: object) {
		super(message);
		this.name = "Refusal";
		this.code = code;
		this.next = next;
		this.details = details;
	}
}

/** Tested by name, because a run can outlive the modules that started it when Pi reloads its extensions. */
export function isRefusal(error: unknown): error is Refusal {
	return error instanceof Error && error.name === "Refusal";
}

export function hasCode(error: unknown, code: string): error is Refusal {
	return isRefusal(error) && error.code === code;
}

export function messageOf(error: unknown): string {
	return error instanceof Error ? error.message : String(error);
}
