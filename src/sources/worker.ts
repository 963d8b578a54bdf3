import { parentPort, workerData } from "node:worker_threads";
import { pack } from "./packed.js";
import { FILES_PER_MESSAGE, type ReadingJob, work } from "./parallel.js";

const batch: [number, string][] = [];
const send = (): void => parentPort?.postMessage(batch.splice(0));

work(workerData as ReadingJob, (index, facts) => {
  if (batch.push([index, pack(facts)]) >= FILES_PER_MESSAGE) send();
}).then(send);
