/** A value that is kept as its JSON. Text takes far less memory, and can be written out without being parsed. */
export class JsonText<Value> {
  constructor(readonly text: string) {}

  toJSON(): Value {
    return JSON.parse(this.text);
  }
}
