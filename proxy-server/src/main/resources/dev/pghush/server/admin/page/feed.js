import { get } from "./api.js";

const PAUSE_MILLIS = 1000;

/** An answer that waits for a silent peer takes about four seconds. */
const OLD_MILLIS = 6000;

/** The latest answer of a path, which is asked for each second. One request is open at a time. */
export class Feed {
  data = null;
  error = null;
  received = 0;
  #path;
  #onAnswer;
  #answered;
  #timer;
  #busy = false;
  #stopped = false;

  /** `path` is a function, because a search changes it. */
  constructor(path, onAnswer) {
    this.#path = path;
    this.#onAnswer = onAnswer;
    this.refresh();
  }

  get old() {
    return this.data !== null && (this.error !== null || Date.now() - this.received > OLD_MILLIS);
  }

  /** Whether the latest answer is for the present search. */
  get current() {
    return this.#answered === this.#path();
  }

  async refresh() {
    if (this.#busy || this.#stopped) return;
    clearTimeout(this.#timer);
    this.#busy = true;
    const path = this.#path();
    try {
      this.data = await get(path);
      this.error = null;
      this.received = Date.now();
    } catch (error) {
      this.error = error;
      // The proxy is there, and says that this view has no data.
      if (error.status < 500) this.data = null;
    }
    this.#busy = false;
    this.#answered = path;
    if (this.#stopped) return;
    this.#timer = setTimeout(() => this.refresh(), this.current ? PAUSE_MILLIS : 0);
    this.#onAnswer(this);
  }

  stop() {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }
}
