// Takes a mode and rounds of calls, and prints for each call the rows or the SQLSTATE that postgres.js got.
const { pathToFileURL } = require("node:url");

async function main(mode, rounds) {
  // It is an ES module, and those are not looked for in NODE_PATH.
  const { default: postgres } = await import(pathToFileURL(require.resolve("postgres")));
  const client = postgres({ max: 1, prepare: mode !== "unprepared" });

  async function run({ sql, value }) {
    const strings = sql.split("$1");
    const query = client(Object.assign(strings, { raw: strings }), value);
    const rows = [];
    try {
      if (mode === "batches") {
        await query.cursor(7, (batch) => rows.push(...batch));
      } else {
        rows.push(...(await query));
      }
      return sql.startsWith("select") ? { rows } : {};
    } catch (failure) {
      return { sqlstate: failure.code };
    }
  }

  for (const calls of rounds) {
    const started = mode === "pipeline" ? calls.map(run) : [];
    for (const [i, call] of calls.entries()) {
      console.log(JSON.stringify(await (started[i] ?? run(call))));
    }
  }
  await client.end();
}

main(process.argv[2], JSON.parse(process.argv[3]));
