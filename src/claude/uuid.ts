/** The pattern of the ids that the client gives its sessions and messages. */
export const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
