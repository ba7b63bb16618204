// Takes the flood, error and cancel statements as arguments, and prints what node-postgres sees.
const { Readable } = require("node:stream");
const { text } = require("node:stream/consumers");
const { pipeline } = require("node:stream/promises");
const pg = require("pg");
const copy = require("pg-copy-streams");

async function main(flood, error, sleep) {
  const client = new pg.Client({ ssl: process.env.PGSSLMODE === "require" && { rejectUnauthorized: false } });
  const value = async (sql, values) => (await client.query({ text: sql, values, rowMode: "array" })).rows[0][0];
  client.on("notice", (notice) => {
    console.log("NOTICE: ", notice.message);
    if (notice.message === "started") {
      const canceller = new pg.Connection();
      canceller.on("connect", () => canceller.cancel(client.processID, client.secretKey));
      canceller.connect(client.port, client.host);
    }
  });
  await client.connect();
  console.log(String(await value("select $1 + 2", [40])));
  console.log(String(await value(flood)));
  await client.query(error).catch((failure) => console.log("ERROR: ", failure.code));
  await client.query("create temp table copied (word text)");
  await pipeline(Readable.from(["whole\n"]), client.query(copy.from("copy copied from stdin")));
  process.stdout.write(await text(client.query(copy.to("copy copied to stdout"))));
  await client.query(sleep);
  await client.end();
}

main(...process.argv.slice(2));
