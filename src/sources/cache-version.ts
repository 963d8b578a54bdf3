import { packageVersion } from "../util/package-version.js";

/**
 * Raise this with every change to what the transcript readers return. A test holds it against their facts.
 * The history then reads again the files that are still there, and keeps its older records of the others.
 */
export const READER_VERSION = 9;
/** Each release starts its caches afresh, since no test sees every change. */
export const CACHE_VERSION = `${READER_VERSION} ${packageVersion()}`;
