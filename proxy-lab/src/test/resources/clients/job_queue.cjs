// Runs graphile-worker: it does a few jobs, and then idles. It ends after so many polls that found nothing, and prints their number.
const { EventEmitter, once } = require("node:events");
const { Logger, run } = require("graphile-worker");

async function main(polls) {
  const events = new EventEmitter();
  let empty = 0;
  events.on("worker:getJob:empty", () => ++empty === polls && events.emit("enough"));
  const enough = once(events, "enough");
  const runner = await run({
    events,
    pollInterval: 1,
    logger: new Logger(() => () => {}),
    crontab: "# none",
    taskList: { greet: () => {} },
  });
  for (let job = 0; job < 10; job++) {
    await runner.addJob("greet", { job });
  }
  await enough;
  await runner.stop();
  console.log(empty);
}

main(Number(process.argv[2]));
