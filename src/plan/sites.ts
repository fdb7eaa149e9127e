import type { Node, Plan } from "./plan.ts";
import { addressOf, nodesIn } from "./walk.ts";

/** A node in its place, from which the plan can be walked in either direction. */
export type Site = { address: string; node: Node; parent: Site | undefined; children: Site[] };

/** Every node of the plan, each before those inside it. */
export function sitesOf(plan: Plan): Site[] {
	const sites: Site[] = [];
	const place = (node: Node, parent?: Site): Site => {
		const site: Site = { address: parent ? addressOf(parent.address, node.id) : "", node, parent, children: [] };
		sites.push(site);
		site.children = nodesIn(node).map((child) => place(child, site));
		return site;
	};
	place(plan.root);
	return sites;
}

/** The site and those around it, innermost first. */
export function outwards(site: Site): Site[] {
	return site.parent ? [site, ...outwards(site.parent)] : [site];
}

/** Whether the node has names and state of its own: the whole plan, or a graph that it calls. */
export function isScope({ body }: Node): boolean {
	return body.kind === "graph" || (body.kind === "sequence" && body.closed === true);
}

/** Whether the node is one agent that is picked at run time. */
export function isPick(node: Node): boolean {
	return (
		node.body.kind === "choice" && !!node.body.transparent && nodesIn(node).every(({ body }) => body.kind === "agent")
	);
}
