const { homedir } = process.getBuiltinModule("node:os");

/** Compiled sources. Whatever is found here gets run, so it is not in the temporary folder, which all users share. */
export const CACHE = `${process.env.XDG_CACHE_HOME || `${homedir()}/.cache`}/pi-graphlog`;
