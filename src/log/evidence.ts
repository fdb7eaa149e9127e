import { linkSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../plan/refusal.ts";
import { databaseDir } from "./database.ts";

/** `seq` is the first event that cannot be trusted. */
export type Damage = { seq: number; cause: string };

const ASIDE = "aside-";
const NOTE = "damage.json";

/** What is known to be wrong with a log, and its files as they were before LevelDB could tidy the fault away. */
export class Evidence {
	damage: Damage | undefined;
	readonly #dir: string;
	#aside: string | undefined;

	constructor(dir: string) {
		this.#dir = dir;
	}

	/** Takes up what an earlier open found. */
	recall(): void {
		try {
			const { seq, cause } = JSON.parse(readFileSync(join(this.#dir, NOTE), "utf8"));
			if (Number.isInteger(seq)) this.damage = { seq, cause };
		} catch {
			// Without a note, the damage is found again by the read that meets it.
		}
	}

	/**
	 * Opening deletes the `.log` files, whatever it could make of them, and any table that a cut manifest does not name.
	 * Each open has a folder of its own, because this happens before the lock is held.
	 */
	setAside(files: string[]): void {
		if (this.damage) return;
		this.#aside = mkdtempSync(join(this.#dir, ASIDE));
		for (const name of files) {
			try {
				linkSync(join(databaseDir(this.#dir), name), join(this.#aside, name));
			} catch (error) {
				// Whoever holds the lock has moved on since the files were listed.
				if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
			}
		}
	}

	/** For an open that changed nothing. */
	withdraw(): void {
		if (this.#aside) remove(this.#aside);
		this.#aside = undefined;
	}

	/** The log has been read to its end, so no open before this one lost anything either. */
	dismiss(): void {
		if (this.damage || !this.#aside) return;
		this.#aside = undefined;
		try {
			for (const name of readdirSync(this.#dir)) if (name.startsWith(ASIDE)) remove(join(this.#dir, name));
		} catch {
			// The run's folder has been moved, and the links have gone with it.
		}
	}

	/** Remembers the earliest damage, for this handle and all later ones, and gives the refusal to throw. */
	report(damage: Damage): Refusal {
		if (this.damage && this.damage.seq <= damage.seq) return this.refusal(this.damage);
		this.damage = damage;
		try {
			writeFileSync(join(this.#dir, NOTE), `${JSON.stringify(damage)}\n`, { mode: 0o600 });
		} catch {
			// A disk that cannot take the note must not hide the damage.
		}
		return this.refusal(damage);
	}

	refusal({ seq, cause }: Damage): Refusal {
		return new Refusal("LOG_DAMAGED", `The log in ${this.#dir} is damaged at event ${seq}: ${cause}.`, [], { seq });
	}
}

function remove(dir: string): void {
	rmSync(dir, { recursive: true, force: true });
}
