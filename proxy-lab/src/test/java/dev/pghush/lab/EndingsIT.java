package dev.pghush.lab;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Ends a session in each way at each moment, directly and through the proxy, and compares what the client read and what
 * the database committed. A seed chooses the rest of each case: {@code -Dseed=N} tries another.
 *
 * <p>No step waits for a time. Statements stop at a gate, which is a lock that the test holds until the ending is done.
 */
class EndingsIT extends Rig {
    private static final String SYNC = new Frame('S', "").wire();
    private static final String TERMINATE = new Frame('X', "").wire();
    private static final String COPY_DONE = new Frame('c', "").wire();
    private static final String COPY_ROWS = new Frame('d', "7\n".repeat(5000)).wire();
    private static final String SECOND_INSERT = query("insert into ended values (2) -- " + "x".repeat(1000));
    private static final String AT_THE_GATE = "at the gate";

    /** When the ending comes. */
    enum Moment {
        IDLE(query("insert into ended values (1)"), ""),
        IN_TRANSACTION(query("begin; insert into ended values (1)"), query("commit")),
        MID_FRAME(
                query("insert into ended select gate(1)") + SECOND_INSERT.substring(0, 700),
                SECOND_INSERT.substring(700)),
        IN_FLOOD(query("select flood(900); insert into ended select gate(1); select flood_until_heard()"), ""),
        IN_RESULT(query("select repeat('x', 1000) from generate_series(1, 700); insert into ended select gate(1)"), ""),
        IN_PIPELINE(
                execute("insert into ended select gate(1)")
                        + SYNC
                        + execute("insert into ended select quiet_gate(2)")
                        + SYNC,
                ""),
        IN_PIPELINE_WITH_COPY(
                execute("insert into ended values (1)")
                        + SYNC
                        + execute("copy ended from stdin")
                        + COPY_ROWS
                        + COPY_DONE
                        + execute("insert into ended select gate(2)")
                        + SYNC,
                ""),
        IN_COPY(query("copy ended from stdin") + COPY_ROWS, COPY_ROWS + COPY_DONE);

        /** What the client sends to get there, and what it would send to finish its work. */
        final String script;

        final String rest;

        Moment(String script, String rest) {
            this.script = script;
            this.rest = rest;
        }

        boolean gated() {
            return script.contains("gate(");
        }
    }

    /** Who ends the session, and how. */
    enum Ending {
        CLIENT_CLOSES,
        CLIENT_HALF_CLOSES,
        CLIENT_RESETS,
        /** It cancels, as a driver does at its query timeout, and then leaves. */
        CLIENT_TIMES_OUT,
        SERVER_CLOSES,
        /** It closes with input unread. */
        SERVER_RESETS,
        SERVER_TIMES_OUT,
        DRAIN,
        DRAIN_TIMES_OUT;

        boolean killsClient() {
            return this == CLIENT_CLOSES || this == CLIENT_RESETS;
        }

        /** A server that reads leaves no input unread, and none of its timeouts interrupts the read of a COPY. */
        boolean possibleAt(Moment moment) {
            return this == SERVER_RESETS ? moment.gated() : this != SERVER_TIMES_OUT || moment != Moment.IN_COPY;
        }
    }

    enum Tls {
        NONE,
        CLIENT,
        BOTH
    }

    record Case(
            Ending ending,
            Moment moment,
            Tls tls,
            String transport,
            boolean slowReader,
            boolean drop,
            boolean polite) {}

    record Outcome(List<String> read, String committed) {}

    private Connection control;

    @BeforeAll
    static void install() throws SQLException {
        POSTGRES.sql("""
                create table ended (id int);
                create function quiet_gate(id int) returns int language plpgsql as $$
                begin perform pg_advisory_xact_lock_shared(71); return id; end $$;
                create function gate(id int) returns int language plpgsql as $$
                begin raise info 'at the gate'; return quiet_gate(id); end $$;
                -- The second lock is held only against a client that is dead, whose backend must find that out.
                create function flood_until_heard() returns int language plpgsql as $$
                begin
                  while not pg_try_advisory_xact_lock_shared(72) loop perform flood(20), pg_sleep(0.005); end loop;
                  return flood(900);
                end $$""");
    }

    static Stream<Case> cases() {
        Random random = new Random(Long.getLong("seed", 1));
        return Stream.of(Ending.values())
                .flatMap(ending -> Stream.of(Moment.values())
                        .filter(ending::possibleAt)
                        .map(moment -> new Case(
                                ending,
                                moment,
                                Tls.values()[random.nextInt(3)],
                                random.nextBoolean() ? "epoll" : "nio",
                                random.nextBoolean(),
                                random.nextBoolean(),
                                random.nextBoolean() && moment.rest.isEmpty())));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void theOutcomeIsThatOfADirectConnection(Case test) throws Exception {
        control = own(Sql.connect(POSTGRES.port()));
        Hush proxy = proxy("""
                %s
                upstream.tls.mode = %s
                network { transport = %s, threads = 2 }
                shutdown.drain-timeout = %s
                rules = [{ name = r, match.severity = notice, action = %s }]""".formatted(
                        test.tls == Tls.NONE ? "" : listenerTls(SERVER),
                        test.tls == Tls.BOTH ? "require" : "disable",
                        test.transport,
                        test.ending == Ending.DRAIN ? "60s" : "0",
                        test.drop ? "drop" : "pass"));
        Outcome direct = run(test, null);
        assertThat(run(test, proxy)).as("%s", test).isEqualTo(direct);
        awaitNoSession(proxy);
        assertThat(proxy.admin().metric("pghush_buffered_bytes")).isZero();
    }

    /** Runs a case, directly if there is no proxy. */
    private Outcome run(Case test, Hush proxy) throws Exception {
        Ending ending = test.ending;
        Sql.value(
                control,
                "truncate ended; select pg_advisory_lock(71)" + (ending.killsClient() ? ", pg_advisory_lock(72)" : ""));
        int port = proxy == null ? POSTGRES.port() : proxy.port();
        Wire plain = own(Wire.connectNarrow(port));
        Wire client = (test.tls == Tls.NONE ? plain : plain.secure())
                .send(Wire.startup(0))
                .ready();
        String pid = value(client.query("select pg_backend_pid()"));
        String timeouts =
                "set lock_timeout = 50; set idle_session_timeout = 200; set idle_in_transaction_session_timeout = 200";
        client.send((ending == Ending.SERVER_TIMES_OUT ? query(timeouts) : "") + test.moment.script);

        List<String> read = new ArrayList<>();
        // A close with input unread is a reset, and a reset destroys what is on its way.
        if (ending.killsClient() || ending == Ending.SERVER_RESETS || !test.moment.gated()) {
            readToTheMoment(client, test, read);
        }
        FutureTask<Void> reader = inBackground(() -> ending.killsClient() ? null : readToTheEnd(client, test, read));
        if (test.moment.gated() && ending != Ending.SERVER_TIMES_OUT) {
            await().until(() -> atTheGate(pid));
        }
        FutureTask<Void> drain = end(test, client, port, pid, proxy);
        if (ending != Ending.SERVER_TIMES_OUT && ending != Ending.DRAIN_TIMES_OUT) {
            Sql.value(control, "select pg_advisory_unlock(71)");
        }
        reader.get(30, SECONDS);
        plain.close();
        await().until(() -> !backend(pid, "true"));
        drain.get(30, SECONDS);
        Sql.value(control, "select pg_advisory_unlock_all()");
        if (proxy == null && (ending == Ending.DRAIN || ending == Ending.DRAIN_TIMES_OUT)) {
            read.add("FATAL 57P01");
        }
        return new Outcome(
                read, Sql.value(control, "select count(*) || ' rows, sum ' || coalesce(sum(id), 0) from ended"));
    }

    /** Ends the session. A direct one has no drain, so there the client does what a drain must amount to. */
    private FutureTask<Void> end(Case test, Wire client, int port, String pid, Hush proxy) throws Exception {
        switch (test.ending) {
            case CLIENT_CLOSES ->
                client.send(test.polite ? TERMINATE : "").tcp().close();
            case CLIENT_HALF_CLOSES ->
                client.send(test.polite ? TERMINATE : "").socket().shutdownOutput();
            case CLIENT_RESETS -> {
                client.reset();
                if (proxy != null) {
                    awaitNoSession(proxy);
                }
            }
            case CLIENT_TIMES_OUT -> {
                cancelAll(test, client, port, pid);
                client.tcp().shutdownOutput();
            }
            case SERVER_CLOSES, SERVER_RESETS -> {
                client.send(test.ending == Ending.SERVER_RESETS ? test.moment.rest + SECOND_INSERT : "");
                Sql.value(control, "select pg_terminate_backend(" + pid + ")");
                await().until(() -> !atTheGate(pid));
            }
            case SERVER_TIMES_OUT -> {}
            case DRAIN, DRAIN_TIMES_OUT -> {
                if (proxy != null) {
                    return drain(test, client, proxy);
                } else if (test.ending == Ending.DRAIN) {
                    client.send(test.moment.rest + TERMINATE);
                } else {
                    cancelAll(test, client, port, pid);
                    client.tcp().shutdownOutput();
                }
            }
        }
        return inBackground(() -> null);
    }

    private FutureTask<Void> drain(Case test, Wire client, Hush proxy) throws IOException {
        FutureTask<Void> drain = inBackground(() -> {
            proxy.program().drain();
            return null;
        });
        if (test.ending == Ending.DRAIN) {
            await().until(() -> {
                try (Wire plain = Wire.connect(proxy.port())) {
                    Wire newcomer = test.tls == Tls.NONE ? plain : plain.secure();
                    return error(newcomer.send(Wire.startup(0)).answer()).startsWith("57P03");
                }
            });
            client.send(test.moment.rest);
        }
        return drain;
    }

    /** Cancels each statement that comes to the gate, or fails the COPY. */
    private void cancelAll(Case test, Wire client, int port, String pid) throws IOException {
        if (test.moment == Moment.IN_COPY) {
            client.send(new Frame('f', "given up\0"));
        }
        await().until(() -> {
            if (atTheGate(pid)) {
                try (Wire canceller = Wire.connect(port)) {
                    canceller.send(client.cancelRequest()).bytes(1);
                }
            }
            return backend(pid, "wait_event = 'ClientRead'");
        });
    }

    private static void readToTheMoment(Wire client, Case test, List<String> read) throws IOException {
        Frame frame;
        do {
            frame = client.read();
            note(frame, test, read);
        } while (test.moment.gated()
                ? !frame.field('M').equals(AT_THE_GATE)
                : frame.type() != 'Z' && frame.type() != 'G');
    }

    private static Void readToTheEnd(Wire client, Case test, List<String> read) {
        try {
            while (true) {
                note(client.read(), test, read);
                if (test.slowReader && read.size() % 10 == 0) {
                    LockSupport.parkNanos(Duration.ofMillis(1).toNanos());
                }
            }
        } catch (SocketTimeoutException e) {
            throw new AssertionError("the session did not end", e);
        } catch (IOException closedOrReset) {
            return null;
        }
    }

    private static void note(Frame frame, Case test, List<String> read) {
        boolean cancels = test.ending == Ending.CLIENT_TIMES_OUT || test.ending == Ending.DRAIN_TIMES_OUT;
        if (frame.type() == 'E') {
            read.add(frame.field('V') + " " + frame.field('C'));
        } else if (frame.type() == 'N' && test.drop && frame.field('V').equals("NOTICE")) {
            // These are the proxy's to drop and to add.
        } else if (!cancels || (frame.type() != '1' && frame.type() != '2')) {
            // A cancel is signalled twice, and the second signal may come before the next statement is parsed.
            read.add(frame.type() + " " + Integer.toHexString(frame.body().hashCode()));
        }
    }

    private boolean atTheGate(String pid) throws SQLException {
        return backend(pid, "wait_event = 'advisory'");
    }

    private boolean backend(String pid, String condition) throws SQLException {
        return !Sql.value(control, "select 1 from pg_stat_activity where pid = " + pid + " and " + condition)
                .isEmpty();
    }

    private static void awaitNoSession(Hush proxy) {
        await().until(() -> proxy.admin().metric("pghush_sessions_active") == 0);
    }

    private static FutureTask<Void> inBackground(Callable<Void> work) {
        FutureTask<Void> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    private static String query(String sql) {
        return Frame.query(sql).wire();
    }

    private static String execute(String sql) {
        return Stream.of(
                        new Frame('P', "\0" + sql + "\0\0\0"),
                        new Frame('B', "\0\0\0\0\0\0\0\0"),
                        new Frame('E', "\0\0\0\0\0"))
                .map(Frame::wire)
                .collect(joining());
    }
}
