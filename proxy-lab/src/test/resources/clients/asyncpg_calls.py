"""Takes a mode and rounds of calls, and prints for each call the rows or the SQLSTATE that asyncpg got."""
import asyncio
import json
import sys

import asyncpg


async def main(mode, rounds):
    connection = await asyncpg.connect(statement_cache_size=0 if mode == "unprepared" else 100)

    async def run(sql, value):
        if not sql.startswith("select"):
            await connection.execute(sql, value)
            return {}
        if mode != "batches":
            return {"rows": [dict(row) for row in await connection.fetch(sql, value)]}
        async with connection.transaction():
            return {"rows": [dict(row) async for row in connection.cursor(sql, value, prefetch=7)]}

    for calls in rounds:
        for call in calls:
            try:
                print(json.dumps(await run(**call)))
            except asyncpg.PostgresError as failure:
                print(json.dumps({"sqlstate": failure.sqlstate}))
    await connection.close()


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
