/** Divides sources into jobs of like size. */

import { canCut } from "../sources/debug-log/launches.js";
import { sessionPath } from "../sources/discover.js";
import { groupBy } from "../util/collections.js";
import { MIB } from "../util/limits.js";
import type { Job } from "./job.js";
import { sizeOf } from "./pool.js";

/** A larger job holds more in memory, and a smaller one has more overhead. */
export const JOB_BYTES = 2 * MIB;
/** What opening a file costs, as bytes read. */
const FILE_BYTES = 8 * 1024;

type Members = Job["members"];

/** A session's files are in one job, and so are those that `knownGroupOf` puts together. */
export function planJobs(
  members: Members,
  makes: Job["makes"],
  jobBytes: number,
  knownGroupOf?: (member: Members[number]) => string | undefined,
): Job[] {
  const jobs: Job[] = [];
  const whole = members.filter((member) => {
    const { size, path, keep, loader, use } = member.source;
    if (makes === "facts" || size < 2 * jobBytes || keep || loader || use !== "given" || !canCut(path)) return true;
    for (let from = 0; from < size; from += jobBytes)
      jobs.push({ makes, members: [{ ...member, range: [from, Math.min(size, from + jobBytes)] }] });
    return false;
  });
  // Only the main thread has loaders, so their sources would hold back any others in their job.
  for (const alike of groupBy(whole, ({ source }) => source.loader !== undefined).values()) {
    let room = 0;
    const together = (member: Members[number]): unknown =>
      member.source.slice ? member : (knownGroupOf?.(member) ?? sessionPath(member.source.path));
    for (const own of groupBy(alike, together).values()) {
      const size = sizeOf({ members: own }) + own.length * FILE_BYTES;
      if (size > room) {
        jobs.push({ makes, members: [] });
        room = jobBytes;
      }
      for (const member of own) jobs.at(-1)?.members.push(member);
      room -= size;
    }
  }
  return jobs;
}
