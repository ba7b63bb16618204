"""Takes a mode and rounds of calls, and prints for each call the rows or the SQLSTATE that psycopg, and so libpq, got."""
import json
import sys
from contextlib import nullcontext

import psycopg
from psycopg.rows import dict_row

mode, rounds = sys.argv[1], json.loads(sys.argv[2])

with psycopg.connect(
    autocommit=True,
    row_factory=dict_row,
    prepare_threshold={"prepared": 0, "prepared-pipeline": 2}.get(mode),
    cursor_factory=psycopg.ClientCursor if mode == "simple" else psycopg.Cursor,
) as connection:
    for calls in rounds:
        cursors = [connection.cursor(binary=mode == "binary") for _ in calls]
        sqlstate = None
        try:
            with connection.pipeline() if mode.endswith("pipeline") else nullcontext():
                for cursor, call in zip(cursors, calls):
                    cursor.execute(call["sql"].replace("$1", "%s"), [call["value"]])
        except psycopg.Error as failure:
            sqlstate = failure.sqlstate
        for cursor in cursors:
            if sqlstate and cursor is cursors[-1]:
                print(json.dumps({"sqlstate": sqlstate}))
            else:
                print(json.dumps({"rows": cursor.fetchall()} if cursor.description else {}))
