import { parentPort, workerData } from "node:worker_threads";
import { type Message, type Queue, work } from "./pool.js";

const send = (message: Message): void => parentPort?.postMessage(message);

parentPort?.on("message", async (queue: Queue) => {
  await work(queue, workerData, (place, result) => send({ place, result }));
  send(null);
});
send("ready");
