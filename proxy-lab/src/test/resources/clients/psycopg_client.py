"""Takes the flood, error and cancel statements as arguments, and prints what psycopg sees."""
import sys
import threading

import psycopg

flood, error, sleep = sys.argv[1:]


def on_notice(notice):
    print("NOTICE: ", notice.message_primary)
    if notice.message_primary == "started":
        threading.Thread(target=connection.cancel).start()


with psycopg.connect(autocommit=True) as connection:
    connection.add_notice_handler(on_notice)
    print(connection.execute("select %s + 2", [40]).fetchone()[0])
    print(connection.execute(flood).fetchone()[0])
    try:
        connection.execute(error)
    except psycopg.Error as failure:
        print("ERROR: ", failure.sqlstate)
    connection.execute("create temp table copied (word text)")
    with connection.cursor().copy("copy copied from stdin") as copy:
        copy.write("whole\n")
    with connection.cursor().copy("copy copied to stdout") as copy:
        print(b"".join(copy).decode(), end="")
    connection.execute(sleep)
