"""Usage: bad-day.py ADDRESS CGROUP

The load of the soak's Pod, without its limits on time, which mean nothing under emulation.
Prints what the cgroup was charged.
"""
import contextlib, os, socket, ssl, struct, subprocess, sys, threading, time, urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

host, cgroup = sys.argv[1], Path(sys.argv[2])
READERS, COPIES, IDLE, ROWS, COPY_ROWS = 400, 200, 2000, 3000, 1500
tls = ssl.create_default_context(cafile="certificate")
peaks = dict.fromkeys(["anon", "sock", "kernel", "file"], 0)
scraped = set()


def frame(kind, body):
    return kind + struct.pack("!i", len(body) + 4) + body


class Session:
    def __init__(self, port, secure=False):
        self.socket = socket.socket()
        self.socket.settimeout(900)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 32768)
        self.socket.connect((host, port))
        if secure:
            self.socket.sendall(struct.pack("!ii", 8, 80877103))
            assert self.socket.recv(1) == b"S"
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self.input = self.socket.makefile("rb")
        self.socket.sendall(frame(b"", b"\0\3\0\0user\0crowd\0database\0postgres\0\0"))
        self.rows()

    def ask(self, sql):
        self.socket.sendall(frame(b"Q", sql.encode() + b"\0"))
        return self

    def rows(self):
        count = 0
        while True:
            kind, length = struct.unpack("!ci", self.input.read(5))
            body = self.input.read(length - 4)
            assert kind != b"E", body
            count += kind == b"D"
            if kind == b"Z":
                return count


def sql(text):
    return subprocess.check_output(["psql", "-XAtc", text], text=True).strip()


def figures(name):
    return {key: int(value) for key, value in map(str.split, (cgroup / name).read_text().splitlines())}


def report(step):
    parts = ", ".join(f"{part} {size / 2**20:.0f}" for part, size in peaks.items())
    text = f"{step}: peak {int((cgroup / 'memory.peak').read_text()) / 2**20:.0f} MiB; at most {parts}"
    print(time.strftime("%T"), text, file=sys.stderr)
    return text


def sample():
    stat = figures("memory.stat")
    for part in peaks:
        peaks[part] = max(peaks[part], stat[part])


def scrape():
    for path in "metrics", "api/overview", "api/offenders":
        request = urllib.request.Request(f"http://{host}:9432/{path}", headers={"Authorization": "Bearer playground"})
        # The admin port closes a connection at its deadline, which an emulated proxy can miss.
        with contextlib.suppress(ConnectionError, urllib.error.URLError):
            urllib.request.urlopen(request, timeout=900).read()
            scraped.add(path)


def every(seconds, action):
    def repeat():
        while True:
            action()
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()


def die(failure):
    print(f"{failure.exc_value!r}, with these peaks in bytes: {peaks}", file=sys.stderr)
    os._exit(1)


def await_backends(condition, count):
    deadline = time.time() + 900
    while int(sql(f"select count(*) from pg_stat_activity where {condition}")) != count:
        assert time.time() < deadline, f"there are not {count} backends with {condition}"
        time.sleep(10)


def copy(session):
    for _ in range(COPY_ROWS // 50):
        session.socket.sendall(frame(b"d", (b"x" * 999 + b"\n") * 50))
    session.socket.sendall(frame(b"c", b""))
    session.rows()


threading.excepthook = die
every(1, sample)
every(30, scrape)
idle = [Session(6432) for _ in range(IDLE)]
assert all(session.ask("select flood(1)").rows() == 1 for session in idle)
report(f"{IDLE} idle sessions")

readers = []
while len(readers) < READERS:
    readers.append(Session(6432, True).ask(f"select repeat('x', 999) from generate_series(1, {ROWS})"))
    if len(readers) % 50 == 0:
        report(f"{len(readers)} stalled readers")
await_backends("query like '%generate_series%' and wait_event_type = 'Client'", READERS)

blocker = Session(6432)
blocker.ask("select pg_advisory_lock(1)").rows()
threads = ThreadPoolExecutor(COPIES + 1)
BLOCKED = "copy sink from stdin where pg_advisory_xact_lock_shared(1) is null or nextval('copied') < length(pad) - 999"
copies = [threads.submit(copy, Session(6432, True).ask(BLOCKED)) for _ in range(COPIES)]
await_backends("wait_event = 'advisory'", COPIES)
report(f"{COPIES} blocked COPYs")

flood = threads.submit(Session(6432).ask("select flood(20000)").rows)
neighbour = Session(6432, True)
while not flood.done():
    assert neighbour.ask("select 1").rows() == 1
    time.sleep(1)
assert flood.result() == 1
report("a flood")

blocker.ask("select pg_advisory_unlock(1)").rows()
assert all(reader.rows() == ROWS for reader in readers)
for done in copies:
    done.result()
assert int(sql("select last_value from copied")) == COPIES * COPY_ROWS
assert all(session.ask("select 1").rows() == 1 for session in idle)
scraped.clear()
scrape()
assert len(scraped) == 3, scraped
assert figures("memory.events")["oom_kill"] == 0
print(report(f"{READERS} stalled TLS readers, {COPIES} blocked COPYs, {IDLE} idle sessions and a flood lose no row"))
