import { ZSTDDecoder } from "zstddec";

const MAGIC = 0xfd2fb528;
const LARGEST_BLOCK = 128 * 1024;
const [RAW_BLOCK, REPEATED_BYTE] = [0, 1];

let decoder: Promise<ZSTDDecoder> | undefined;

/** It never holds more than `limit` bytes of output. */
export async function unzstd(body: Buffer, limit: number): Promise<Buffer | "too-large" | "invalid"> {
  decoder ??= started(new ZSTDDecoder());
  const plain = (await decoder).decode(body, limit);
  if (plain.length > 0) return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
  // The library gives nothing for every fault, so the blocks' headers must tell the two apart.
  return mostOutputOf(body) > limit ? "too-large" : "invalid";
}

async function started(made: ZSTDDecoder): Promise<ZSTDDecoder> {
  await made.init();
  return made;
}

/** 0 unless the body is whole frames, as RFC 8878 lays them out. */
function mostOutputOf(body: Buffer): number {
  let [at, most] = [0, 0];
  while (at + 5 <= body.length && body.readUInt32LE(at) === MAGIC) {
    const flags = body[at + 4] as number;
    const [sizeFlag, isSingleSegment, hasChecksum] = [flags >> 6, (flags >> 5) & 1, (flags >> 2) & 1];
    at += 5 + (1 - isSingleSegment) + ((1 << (flags & 3)) >> 1) + (sizeFlag ? 1 << sizeFlag : isSingleSegment);
    for (let isLast = false; !isLast; ) {
      if (at + 3 > body.length) return 0;
      const header = body.readUIntLE(at, 3);
      const [type, size] = [(header >> 1) & 3, header >> 3];
      most += type === RAW_BLOCK || type === REPEATED_BYTE ? size : LARGEST_BLOCK;
      at += 3 + (type === REPEATED_BYTE ? 1 : size);
      isLast = (header & 1) === 1;
    }
    at += hasChecksum * 4;
  }
  return at === body.length ? most : 0;
}
