import { parentPort, workerData } from "node:worker_threads";
import { pack } from "../sources/packed.js";
import { type Message, type Queue, work } from "./pool.js";

const send = (message: Message): void => parentPort?.postMessage(message);

parentPort?.on("message", async (queue: Queue) => {
  await work(queue, workerData, (place, { files, outcomes }) => {
    const packed = files.map(({ facts }) => facts && pack(facts));
    send({ place, packed, result: { outcomes, files: files.map((file) => ({ ...file, facts: null })) } });
  });
  send(null);
});
