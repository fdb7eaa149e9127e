export const ERRORS = [] as const;
export const WARNINGS = [] as const;
