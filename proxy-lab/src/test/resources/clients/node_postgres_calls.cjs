// Takes a mode and rounds of calls, and prints for each call the rows or the SQLSTATE that node-postgres got.
const pg = require("pg");

async function main(mode, rounds) {
  const client = new pg.Client();
  await client.connect();
  for (const { sql, value } of rounds.flat()) {
    const query = {
      simple: { text: sql.replace("$1", value) },
      unprepared: { text: sql, values: [value] },
      prepared: { text: sql, values: [value], name: sql },
    }[mode];
    const outcome = await client.query(query).then(
      ({ rows, fields }) => (fields.length > 0 ? { rows } : {}),
      (failure) => ({ sqlstate: failure.code }),
    );
    console.log(JSON.stringify(outcome));
  }
  await client.end();
}

main(process.argv[2], JSON.parse(process.argv[3]));
