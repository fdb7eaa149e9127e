import { readdirSync, statSync, symlinkSync } from "node:fs";
import { getAgentDir, ProjectTrustStore } from "@earendil-works/pi-coding-agent";
import { expect, test, vi } from "vitest";
import { agentDir, graphlogHome, projectRoot } from "../../src/catalogue/places.ts";
import { isConfirmed, projectTrust, rememberConfirmed, rememberTrust } from "../../src/catalogue/trust.ts";
import { scratch } from "./scratch.ts";

const saveInPi = (folder, decision) => new ProjectTrustStore(getAgentDir()).set(folder, decision);

test("the agent folder is Pi's, and holds the runs unless they are moved", () => {
	const at = scratch();
	for (const value of [undefined, "", "~", at("other"), "~/agent"]) {
		vi.stubEnv("PI_CODING_AGENT_DIR", value);
		expect(agentDir()).toBe(getAgentDir());
	}
	expect(graphlogHome()).toBe(at("agent/graphlog"));
	vi.stubEnv("GRAPHLOG_HOME", "~/runs");
	expect(graphlogHome()).toBe(at("runs"));
});

test("a project is the nearest marked folder, through any link", () => {
	const at = scratch({ "project/app/.pi/flows/x": "", "project/app/lib/y": "" });
	symlinkSync(at("project/src"), at("link"));
	expect([projectRoot(at("link")), projectRoot(at("project/app/lib"))]).toEqual([at("project"), at("project/app")]);
});

test("Pi's nearest saved decision counts", () => {
	const at = scratch();
	const trust = () => projectTrust(at("project/src"));
	expect(trust()).toBe("undecided");
	saveInPi(at(), true);
	expect(trust()).toBe("trusted");
	saveInPi(at("project"), false);
	expect(trust()).toBe("denied");
	saveInPi(at("project"), null);
	expect(trust()).toBe("trusted");
});

test("a confirmation covers the project alone, and a no in Pi outweighs it", () => {
	const at = scratch({ "project/vendor/clone/.git": "" });
	rememberTrust(at("project/src"));
	expect([projectTrust(at("project")), projectTrust(at("project/vendor/clone"))]).toEqual(["trusted", "undecided"]);
	saveInPi(at(), false);
	expect(projectTrust(at("project"))).toBe("denied");
});

test("trust in a repository does not reach graphs that lie above it", () => {
	const at = scratch({ ".pi/graphs/planted.json": "" });
	saveInPi(at("project"), true);
	expect(projectTrust(at("project"))).toBe("undecided");
	rememberTrust(at("project"));
	expect(projectTrust(at("project"))).toBe("trusted");
});

test.each(["{", '{"/": "no"}'])("a damaged trust file is refused, not read as no decision: %s", (text) => {
	const at = scratch({ "agent/trust.json": text });
	expect(() => projectTrust(at("project"))).toThrow(at("agent/trust.json"));
});

test("a file is confirmed for one text, place and purpose, in private", () => {
	const at = scratch();
	const source = { path: at("project/g.json"), text: "one" };
	rememberConfirmed(source, "mutations");
	expect(isConfirmed(source, "mutations")).toBe(true);
	expect(isConfirmed(source, "projectFile")).toBe(false);
	expect(isConfirmed({ ...source, text: "two" }, "mutations")).toBe(false);
	expect(isConfirmed({ ...source, path: at("g.json") }, "mutations")).toBe(false);
	const stored = ["", ...readdirSync(graphlogHome(), { recursive: true })];
	expect(stored.map((name) => statSync(at(`agent/graphlog/${name}`)).mode & 0o777)).toEqual([0o700, 0o700, 0o600]);
});
