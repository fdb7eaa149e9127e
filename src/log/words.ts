/**
 * Strings that are stored as their place in this list. Any other string is stored in full, so the events can gain
 * types and fields without a change here. The list is part of the storage format: never edit it within a format.
 */
export const WORDS: readonly string[] = `
	type visit attempt by node parent causes via from join to of path how value writes output input block
	case tests op wanted was clipped negated source scope absent status failure code message retryable due timer
	role name turn model inputTokens outputTokens costUsd error said content text prompt system question answer

	run_started run_resumed run_continued run_yielded run_waiting run_halting run_ended owner_lost timer_fired
	turn_requested message_recorded attempt_started attempt_finished attempt_resumed attempt_cancelled retry_scheduled
	visit_scheduled visit_succeeded visit_failed visit_cancelled block_started step_committed route_chosen
	branch_ended join_fed join_fired question_asked question_answered answer_given

	entry edge route state missing replace append concat collect merge sum min max unset eq ne lt lte gt gte exists
	truthy user assistant tool note completed
`
	.trim()
	.split(/\s+/);
