import { node } from "../child.mjs";

export function idle({ size }) {
	const printed = Array.from({ length: size }, () => node(["-e", "0"]));
	return () => ({ count: printed.length });
}
