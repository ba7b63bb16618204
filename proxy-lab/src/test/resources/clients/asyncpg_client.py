"""Takes the flood, error and cancel statements as arguments, and prints what asyncpg sees."""
import asyncio
import io
import sys

import asyncpg


async def main(flood, error, sleep):
    started, cancelled = asyncio.Event(), asyncio.Event()

    def on_notice(_, notice):
        print("NOTICE: ", notice.message)
        {"started": started, "cancelled": cancelled}.get(notice.message, asyncio.Event()).set()

    connection = await asyncpg.connect()
    connection.add_log_listener(on_notice)
    print(await connection.fetchval("select $1 + 2", 40))
    print(await connection.fetchval(flood))
    try:
        await connection.execute(error)
    except asyncpg.PostgresError as failure:
        print("ERROR: ", failure.sqlstate)
    await connection.execute("create temp table copied (word text)")
    await connection.copy_to_table("copied", source=io.BytesIO(b"whole\n"))
    copied = io.BytesIO()
    await connection.copy_from_table("copied", output=copied)
    print(copied.getvalue().decode(), end="")
    sleeping = asyncio.create_task(connection.execute(sleep))
    await started.wait()
    sleeping.cancel()
    await cancelled.wait()
    await connection.close()


asyncio.run(main(*sys.argv[1:]))
