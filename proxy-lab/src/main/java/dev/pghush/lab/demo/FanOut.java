package dev.pghush.lab.demo;

import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A caller with 50 dblink connections, on each of which it runs a query that raises about 100 kB of notices. */
public final class FanOut implements AutoCloseable {
    /** How many connections there are. */
    public static final int LINK_COUNT = 50;

    /** How often the queries are repeated. */
    public static final int LOOPS = 10;

    /** How many notices each query raises. */
    public static final int NOTICES = 600;

    /** Settings that drop the links' notices. */
    public static final String DROP =
            "rules = [{ name = links, match.application = dblink, action = drop, summary = false }]";

    /** Settings that mute the links, and count what that saves. */
    public static final String MUTE =
            "mutes = [{ name = links, match.application = dblink, level = warning, sample = 25 }]";

    private static final String LINKS = "generate_series(1, " + LINK_COUNT + ") i";

    /**
     * What some loops took.
     *
     * @param results a digest of all the rows that the links returned
     */
    public record Run(List<Double> loopMillis, long logBytes, String results) {
        /** The median loop. */
        public double median() {
            List<Double> sorted = loopMillis.stream().sorted().toList();
            return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
        }

        /** The slowest loop. */
        public double worst() {
            return Collections.max(loopMillis);
        }
    }

    private final Postgres postgres;
    private final Connection caller;

    /** Opens the links from a server to a loopback port, and warms their backends with a loop that raises nothing. */
    public FanOut(Postgres postgres, int port) throws SQLException {
        this.postgres = postgres;
        caller = Sql.connect(postgres.port());
        Sql.value(
                caller,
                "select count(dblink_connect('link' || i, '" + postgres.link(port) + " application_name=dblink')) from "
                        + LINKS);
        loop(0);
    }

    /** Runs the loops. */
    public Run run() throws SQLException {
        long logBefore = postgres.logBytes();
        List<Double> millis = new ArrayList<>();
        StringBuilder results = new StringBuilder();
        for (int i = 0; i < LOOPS; i++) {
            long start = System.nanoTime();
            results.append(loop(NOTICES));
            millis.add((System.nanoTime() - start) / 1e6);
        }
        return new Run(millis, postgres.logBytes() - logBefore, results.toString());
    }

    @Override
    public void close() throws SQLException {
        try (caller) {
            Sql.value(caller, "select count(dblink_disconnect('link' || i)) from " + LINKS);
        }
    }

    private String loop(int notices) throws SQLException {
        Sql.value(
                caller,
                "select sum(dblink_send_query('link' || i, 'select flood(" + notices + ") + ' || i)) from " + LINKS);
        String gather = "select string_agg(n::text, ',' order by i) from " + LINKS
                + ", dblink_get_result('link' || i) as result(n int)";
        String rows = Sql.value(caller, gather);
        // dblink wants one more call, which finds no rows, before a link takes another query.
        Sql.value(caller, gather);
        return rows;
    }
}
