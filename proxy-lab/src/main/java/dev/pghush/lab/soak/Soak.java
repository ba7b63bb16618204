package dev.pghush.lab.soak;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows that the proxy holds. Every step has a fixed size and every wait a deadline. */
@Command(name = "soak", description = "Put the proxy through load, faults and bad input, beside a checked workload.")
public final class Soak implements Callable<Integer> {
    private static final int MAX_MINUTES = 15;

    @Option(names = "--short", description = "Run about a tenth of it.")
    boolean brief;

    @Parameters(paramLabel = "PART", description = "scale, faults, pod or traffic (default: all).")
    List<Part> parts = List.of(Part.values());

    enum Part {
        SCALE,
        FAULTS,
        POD,
        TRAFFIC
    }

    @Override
    public Integer call() throws IOException, SQLException {
        CompletableFuture.delayedExecutor(MAX_MINUTES, MINUTES).execute(() -> {
            System.err.println("pghush: the soak did not end within " + MAX_MINUTES + " minutes");
            System.exit(1);
        });
        if (parts.contains(Part.SCALE)) {
            try (Postgres postgres = new Postgres();
                    Scale scale = new Scale(postgres, brief ? 10 : 1)) {
                scale.run();
            }
        }
        if (parts.contains(Part.FAULTS)) {
            try (Postgres postgres = new Postgres();
                    Faults faults = new Faults(postgres, brief ? 1 : 10)) {
                faults.run();
            }
        }
        if (parts.contains(Part.POD)) {
            Pod.soak(brief);
        }
        if (parts.contains(Part.TRAFFIC)) {
            Traffic.soak(brief);
        }
        System.out.println(
                "After each step a new connection worked, the books balanced, and no checked answer was wrong.");
        return 0;
    }

    static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }

    /** Checks what must hold after every step, and prints the step's line. */
    static void passed(String step, String figures, ProxyProcess proxy, CheckedWorkload workload) {
        workload.verify();
        try {
            check(
                    Sql.value(proxy.port(), "select flood(5)").equals("5"),
                    "a new connection got a wrong answer after: " + step);
        } catch (SQLException e) {
            throw new IllegalStateException("no new connection works after: " + step + ": " + e.getMessage(), e);
        }
        Machine.await("the books to balance after: " + step, proxy.admin()::balanced);
        System.out.println("ok  " + step + (figures.isEmpty() ? "" : ": " + figures));
    }
}
