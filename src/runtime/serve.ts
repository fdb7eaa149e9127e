import { setTimeout as sleep } from "node:timers/promises";
import { firstValueFrom } from "rxjs";
import { Refusal } from "../plan/refusal.ts";
import type { Owner } from "./owner.ts";
import { lastSeq, type OperatorFact, type Request } from "./protocol.ts";
import type { RunPlace } from "./runs.ts";
import { listen, type Reply } from "./socket.ts";

type Post = { listening: ReturnType<typeof listen>; owners: Map<string, Promise<Owner>> };

/** How long an operator waits for the run to come to rest, before being told how it stands. */
const PATIENCE_MS: Record<OperatorFact["type"], number> = {
	goto_requested: 0,
	answer_given: 200,
	pause_requested: 3000,
	stop_requested: 30_000,
};

/** By home. One socket serves all the runs that this process owns there, for as long as it owns any. */
const posts = new Map<string, Post>();

/** Makes a run reachable from the moment that `take` learns its address until its owner lets go. */
export function serve({ home, runId }: RunPlace, take: (address: string) => Promise<Owner>): Promise<Owner> {
	const post = posts.get(home) ?? openPost(home);
	const owner = post.listening.then(({ address }) => take(address));
	post.owners.set(runId, owner);
	const withdraw = async (): Promise<void> => {
		if (post.owners.get(runId) === owner) post.owners.delete(runId);
		if (post.owners.size > 0 || posts.get(home) !== post) return;
		posts.delete(home);
		await (await post.listening).close();
	};
	owner
		.then(({ done }) => done)
		.finally(withdraw)
		.catch(() => {});
	return owner;
}

function openPost(home: string): Post {
	const owners: Post["owners"] = new Map();
	const listening = listen(home, async (message, reply) => {
		const request = message as Request;
		const owner = await owners.get(request.runId)?.catch(() => undefined);
		if (!owner) throw new Refusal("OWNER_GONE", `This process does not own run ${request.runId}.`);
		await respond(owner, request, reply);
	});
	const post = { listening, owners };
	posts.set(home, post);
	return post;
}

async function respond(owner: Owner, request: Request, reply: Reply): Promise<void> {
	if (request.op === "read") return stream(owner, request, reply);
	if (request.op === "submit") {
		await owner.submit(request.fact);
		await Promise.race([owner.done, sleep(PATIENCE_MS[request.fact.type], undefined, { ref: false })]);
	}
	await reply.send(await owner.outcome());
}

/** A follower is sent what the log holds beyond its place, so a slow one costs the owner no memory. */
async function stream(owner: Owner, request: Extract<Request, { op: "read" }>, reply: Reply): Promise<void> {
	let { after } = request;
	do {
		const grown = firstValueFrom(owner.records, { defaultValue: undefined });
		try {
			for await (const records of owner.log.read({ after, bodies: request.bodies })) {
				await reply.send(records);
				after = lastSeq(records) ?? after;
			}
		} catch (error) {
			if (!owner.leaving) throw error;
		}
		if (request.follow) await grown;
		// The reader goes on from the closed log by itself.
		if (owner.leaving) throw new Refusal("OWNER_GONE", "The run's owner has let go of it.");
	} while (request.follow && !reply.signal.aborted);
}
