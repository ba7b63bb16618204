// Reads server-sent events. The browser's EventSource cannot send a token.

import { open } from "./api.js";

/** The proxy sends a comment every two seconds, so a longer silence means that it is gone. */
const SILENCE_MILLIS = 8000;
const RETRY_MILLIS = 1000;

/**
 * Follows a path, and connects again after each failure, until the returned function is called.
 * `onEvent` gets an event's name and data; `onState` gets null once connected, and else the error.
 */
export function followEvents(path, onEvent, onState) {
  let stopped = false;
  let request;
  let timer;

  async function connect() {
    request = new AbortController();
    try {
      const response = await open(path, request.signal);
      onState(null);
      await read(response.body.pipeThrough(new TextDecoderStream()).getReader());
    } catch (error) {
      clearTimeout(timer);
      if (stopped) return;
      onState(error);
      timer = setTimeout(connect, RETRY_MILLIS);
    }
  }

  async function read(reader) {
    for (let rest = ""; ;) {
      clearTimeout(timer);
      timer = setTimeout(() => request.abort(), SILENCE_MILLIS);
      const { value, done } = await reader.read();
      if (done || stopped) throw new Error("The stream has ended.");
      const events = (rest + value).split("\n\n");
      rest = events.pop();
      for (const event of events) {
        const [, name = "", data] = event.match(/^(?:event: (\w+)\n)?data: (.*)$/s) ?? [];
        if (data) onEvent(name, JSON.parse(data));
      }
    }
  }

  connect();
  return () => {
    stopped = true;
    clearTimeout(timer);
    request.abort();
  };
}
