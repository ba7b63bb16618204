package dev.pghush.lab.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.Frame;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/** Transfers whose sum is constant, and COPY both ways with a checksum. It may lose a connection, but never be misled. */
final class CheckedWorkload implements AutoCloseable {
    private static final String TOTAL = "100000";
    private static final String ROWS = IntStream.range(0, 2000)
            .mapToObj(i -> i + "\t" + Frame.word(i * 7919L) + "\n")
            .collect(joining());

    private final int port;
    private final Thread thread = new Thread(this::run, "checked-workload");
    private final AtomicLong rounds = new AtomicLong();
    private final AtomicReference<@Nullable String> wrong = new AtomicReference<>();
    private volatile boolean outageExpected;
    private volatile boolean stopped;

    CheckedWorkload(int port) throws SQLException {
        this.port = port;
        Sql.value(
                port,
                "create table if not exists accounts as select i id, 1000 balance from generate_series(1, 100) i");
        thread.setDaemon(true);
        thread.start();
    }

    /** From now until {@link #verify}, losing the connection is no fault. */
    void expectOutage() {
        outageExpected = true;
    }

    /** Waits for two more rounds, so that one lies wholly after this call, and fails if any answer was ever wrong. */
    long verify() {
        long before = rounds.get();
        Machine.await("the checked workload to go on", () -> wrong.get() != null || rounds.get() > before + 1);
        Soak.check(wrong.get() == null, "the checked workload failed: " + wrong.get());
        outageExpected = false;
        return rounds.get();
    }

    @Override
    public void close() throws InterruptedIOException {
        stopped = true;
        try {
            thread.join(SECONDS.toMillis(10));
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    private void run() {
        while (!stopped && wrong.get() == null) {
            try (Connection connection = Sql.connect(port)) {
                Sql.value(connection, "create temp table copied (id int, word text)");
                connection.setAutoCommit(false);
                while (!stopped) {
                    round(connection);
                    rounds.incrementAndGet();
                    pause();
                }
            } catch (SQLException | IOException e) {
                if (!outageExpected) {
                    wrong.set("it lost its connection: " + e);
                }
                pause();
            } catch (IllegalStateException e) {
                wrong.set(e.getMessage());
            }
        }
    }

    private static void round(Connection connection) throws SQLException, IOException {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        Sql.value(connection, "update accounts set balance = balance - 7 where id = " + random.nextInt(1, 101));
        Soak.check(Sql.value(connection, "select flood(300)").equals("300"), "a flood had the wrong result");
        Sql.value(connection, "update accounts set balance = balance + 7 where id = " + random.nextInt(1, 101));
        connection.commit();
        Soak.check(
                Sql.value(connection, "select sum(balance) from accounts").equals(TOTAL),
                "the sum of the accounts changed");
        CopyManager copy = connection.unwrap(PGConnection.class).getCopyAPI();
        copy.copyIn("copy copied from stdin", new StringReader(ROWS));
        StringWriter back = new StringWriter();
        copy.copyOut("copy (select * from copied order by id) to stdout", back);
        Soak.check(back.toString().equals(ROWS), "COPY came back changed");
        Sql.value(connection, "truncate copied");
        connection.commit();
    }

    /** Leaves the machine to the load that is being measured. */
    private static void pause() {
        java.util.concurrent.locks.LockSupport.parkNanos(MILLISECONDS.toNanos(20));
    }
}
