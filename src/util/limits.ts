/** Limits on input, set well above real use. docs/inputs.md lists them. */
export const MIB = 1024 * 1024;
/** For one line, one indented JSON value and one protobuf message. */
export const MAX_RECORD_BYTES = 32 * MIB;
export const MAX_JSON_DEPTH = 256;
export const MAX_JSON_VALUES = 1_000_000;
/** Smaller JSON cannot exhaust memory, whatever its shape. */
export const UNCHECKED_JSON_BYTES = 256 * 1024;
export const MAX_GZIP_RATIO = 500;
export const UNCHECKED_GZIP_BYTES = 64 * MIB;
