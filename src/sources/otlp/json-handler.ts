import type { TelemetryEvent } from "../../facts/events.js";
import type { Facts } from "../../facts/input.js";
import type { Json } from "../../facts/values.js";
import { CompactJson } from "../../otlp/compact-json.js";
import { EventExtractor, type Faults } from "../../otlp/events.js";
import type { RecordHandler } from "../io/json-records.js";
import type { ReadContext } from "../reader.js";

/** Collects the events of OTLP requests. Metrics and traces describe the same spend again, and are passed over. */
export class OtlpHandler implements RecordHandler {
  private readonly extractor: EventExtractor;
  private readonly events: TelemetryEvent[] = [];
  private compact: CompactJson | undefined;
  private recognised = false;

  constructor(private readonly context: ReadContext) {
    this.extractor = new EventExtractor(context.keepAttributes);
  }

  takeBytes(bytes: Buffer, start: number, end: number): boolean {
    this.compact ??= new CompactJson(this.extractor);
    const faults = this.compact.extract(bytes, start, end, this.events);
    if (!faults) return false;
    this.recognised = true;
    this.report(faults);
    return true;
  }

  take(request: Json): void {
    this.recognised ||= "resourceLogs" in request || "resourceMetrics" in request || "resourceSpans" in request;
    this.report(this.extractor.extract(request, this.events));
  }

  private report({ rejected, badValues }: Faults): void {
    this.context.warnings.add("damaged-lines", rejected);
    this.context.warnings.add("bad-values", badValues);
  }

  finish(): Facts | null {
    return this.recognised ? { kind: "events", events: this.events } : null;
  }
}
