/** A format as a later release would have it. */
export const withStep = (format, step) => ({ ...format, migrations: [...format.migrations, step] });
