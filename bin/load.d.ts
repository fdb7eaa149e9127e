export function load<Module>(path: string, virtualModules?: Record<string, unknown>): Promise<Module>;
