// Prints how the server sees each of the ways in which Node programs open DATABASE_URL.
const { Client } = require('pg')
const postgres = require('postgres').default

const connectionString = process.env.DATABASE_URL
const url = new URL(connectionString)
// As a framework does that takes the URL apart itself, and leaves its options behind.
const parts = { host: url.hostname, port: url.port, user: url.username, password: url.password, database: 'postgres' }

async function pg(name, config) {
  const client = new Client(config)
  await client.connect()
  console.log(name, (await client.query(process.env.WHO)).rows[0].who)
  await client.end()
}

async function js(name, options) {
  const sql = postgres(connectionString, { prepare: false, ...options })
  console.log(name, (await sql.unsafe(process.env.WHO))[0].who)
  await sql.end()
}

async function main() {
  await pg('pg url', { connectionString })
  await pg('pg url and ssl', { connectionString, ssl: true })
  await pg('pg checking', { ...parts, ssl: { rejectUnauthorized: true } })
  await pg('pg not checking', { ...parts, ssl: { rejectUnauthorized: false } })
  await js('postgres.js url', {})
  await js('postgres.js require', { ssl: 'require' })
  await js('postgres.js checking', { ssl: true })
}

main().catch(error => {
  console.error(error)
  process.exit(1)
})
