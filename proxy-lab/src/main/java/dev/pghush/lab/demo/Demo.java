package dev.pghush.lab.demo;

import dev.pghush.core.count.Figures;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.proxy.Admin;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.cli.Table;
import dev.pghush.server.report.MuteEstimate;
import dev.pghush.server.report.Offenders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Shows the proxy at its main job. */
@Command(
        name = "demo",
        description = "Cut a dblink flood, and find a small application's hidden costs, on a throwaway PostgreSQL.")
public final class Demo implements Callable<Integer> {
    private static final int QUERIES = 50 * FanOut.LOOPS;

    @Option(names = "--stay", description = "Keep running afterwards, to try things.")
    boolean stay;

    private final Table table = new Table(
            "lrrrrr", "route", "median loop", "worst loop", "notices to caller", "caller's log", "suppressed");
    private final Set<String> results = new HashSet<>();

    @Override
    public Integer call() throws IOException, SQLException, InterruptedException {
        progress("Starting a throwaway PostgreSQL");
        try (Postgres postgres = new Postgres();
                ProxyProcess defaults = new ProxyProcess(postgres.port(), "")) {
            String analysis = direct(postgres);
            through("pghush, default rules", postgres, defaults);
            try (ProxyProcess dropping = new ProxyProcess(postgres.port(), FanOut.DROP);
                    ProxyProcess muting = new ProxyProcess(postgres.port(), FanOut.MUTE)) {
                through("pghush, drop rule", postgres, dropping);
                through("pghush, mute", postgres, muting);
            }
            System.out.printf(
                    "%nPostgreSQL %s: 50 dblink connections, 600 notices a query, %d loops%n%n%s%n",
                    postgres.version(), FanOut.LOOPS, table);
            if (results.size() != 1) {
                System.out.println("The results DIFFER between the routes.");
                return 1;
            }
            System.out.println(
                    "The results are equal on every route. A mute stops notices at the server.\nThe figure behind its ~ is an estimate, from the one link in 25 that it leaves to the proxy.");
            System.out.printf("%nThis is what `pghush analyze` finds in the log of the direct run:%n%n%s", analysis);
            shop(postgres);
            if (stay) {
                // So that the page has statements to show.
                Shop.run(defaults.port(), false);
                stay(postgres, defaults);
            }
        }
        return 0;
    }

    /** Returns what {@code analyze} says of the log that the run leaves. */
    private String direct(Postgres postgres) throws IOException, SQLException {
        progress("Running directly");
        try (FanOut links = new FanOut(postgres, postgres.port());
                Wire plain = Wire.login(postgres.port());
                Scratch scratch = new Scratch()) {
            FanOut.Run run = links.run();
            // The remote notices have no time of their own, so this entry gives the log its end.
            postgres.sql("do $$ begin raise log 'the direct run is over'; end $$");
            Path log = Files.write(scratch.path().resolve("server.log"), postgres.read("server.log", 0));
            // Nothing counts on this route, so a plain socket runs the same queries and weighs their notices.
            long bytes = 0;
            for (int i = 0; i < QUERIES; i++) {
                bytes += plain.send(Frame.query("select flood(" + FanOut.NOTICES + ")"))
                        .weigh('N');
            }
            row("direct", run, bytes, "-");
            return Child.run(ProxyProcess.launcher(Machine.checkout()).toString(), "analyze", log.toString());
        }
    }

    private void through(String route, Postgres postgres, ProxyProcess proxy) throws IOException, SQLException {
        progress("Running through " + route);
        // A proxy that has just started is still compiling its code.
        try (FanOut warmUp = new FanOut(postgres, proxy.port())) {
            warmUp.run();
        }
        try (FanOut links = new FanOut(postgres, proxy.port())) {
            Admin admin = proxy.admin();
            long forwarded = admin.soFar("pghush_notices_forwarded_bytes_total");
            long suppressed = admin.soFar("pghush_notices_suppressed_bytes_total");
            long avoided = avoided(admin);
            FanOut.Run run = links.run();
            avoided = avoided(admin) - avoided;
            row(
                    route,
                    run,
                    admin.soFar("pghush_notices_forwarded_bytes_total") - forwarded,
                    Figures.bytes(admin.soFar("pghush_notices_suppressed_bytes_total") - suppressed)
                            + (avoided == 0 ? "" : " + ~" + Figures.bytes(avoided)));
        }
    }

    private static void shop(Postgres postgres) throws IOException, SQLException {
        progress("Running a small shop");
        Shop.install(postgres);
        try (ProxyProcess proxy = new ProxyProcess(postgres.port(), "")) {
            Admin admin = proxy.admin();
            Shop.run(proxy.port(), false);
            long before = admin.metric("pghush_upstream_received_bytes_total");
            System.out.printf(
                    "%nA small shop raises no notice at all. This is what `pghush traffic` finds in it:%n%n%s",
                    Child.run(
                            ProxyProcess.launcher(Machine.checkout()).toString(),
                            "traffic",
                            "--once",
                            "--limit",
                            "3",
                            "--admin",
                            admin.address()));
            Shop.run(proxy.port(), true);
            System.out.printf(
                    "%nWith that advice followed, the same work takes %s instead of %s.%n",
                    Figures.bytes(admin.metric("pghush_upstream_received_bytes_total") - before),
                    Figures.bytes(before));
        }
    }

    private static long avoided(Admin admin) throws IOException {
        return admin.get("/api/offenders", Offenders.class).muteEstimates().stream()
                .mapToLong(MuteEstimate::avoidedBytes)
                .sum();
    }

    private void row(String route, FanOut.Run run, long noticeBytes, String suppressed) {
        results.add(run.results());
        table.row(
                route,
                Math.round(run.median()) + " ms",
                Math.round(run.worst()) + " ms",
                Figures.bytes(noticeBytes),
                Figures.bytes(run.logBytes()),
                suppressed);
    }

    private static void stay(Postgres postgres, ProxyProcess proxy) throws InterruptedException {
        System.out.printf(
                """

                The proxy with the default rules keeps running. Ctrl-C stops and removes everything.
                  through it:  psql -h 127.0.0.1 -p %d -U postgres -c 'select flood(100000)'
                  directly:    psql -h 127.0.0.1 -p %d -U postgres
                  the page:    %s
                  the metrics: %s
                  the sources: ./pghush top --admin 127.0.0.1:%d
                  the traffic: ./pghush traffic --admin 127.0.0.1:%<d
                """,
                proxy.port(),
                postgres.port(),
                proxy.admin().url("/"),
                proxy.admin().url("/metrics"),
                proxy.admin().port());
        new CountDownLatch(1).await();
    }

    private static void progress(String step) {
        System.err.println(step + " ...");
    }
}
