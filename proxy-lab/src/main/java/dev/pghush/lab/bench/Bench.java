package dev.pghush.lab.bench;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.rules.syntax.Words;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Measures pghush against its peers, or against another commit. */
@Command(
        name = "bench",
        description = "Measure pghush against direct, PgBouncer and HAProxy, or against another commit.")
public final class Bench implements Callable<Integer> {
    private static final List<String> ALL = Stream.concat(
                    Workloads.NAMES.stream(), Stream.of("footprint", "analyze", "jmh"))
            .toList();

    @Parameters(
            paramLabel = "NAME",
            description =
                    "select, flood, guarded, dblink, bulk, watching, connect, tls, rules, pacing, footprint, analyze or jmh (default: all, or select with --against).")
    List<String> names = new ArrayList<>();

    @Option(names = "--against", paramLabel = "REF", description = "Compare the checkout with this commit.")
    @Nullable
    String against;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description = "Rounds after each start (default: 10, or 2 where there are several starts).")
    @Nullable
    Integer rounds;

    @Option(
            names = "--starts",
            paramLabel = "N",
            description = "How often the proxies are started anew (default: 1, or 10 with --against).")
    @Nullable
    Integer starts;

    @Option(
            names = "--set",
            paramLabel = "HOCON",
            description = "More settings for the checkout's pghush, such as network.threads=2.")
    List<String> settings = new ArrayList<>();

    @Option(
            names = "--log-mb",
            paramLabel = "N",
            description =
                    "The log for analyze, which also reads one of ten times the size (default: ${DEFAULT-VALUE}).")
    int logMegabytes = 200;

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Where the reports go (default: proxy-lab/target/bench).")
    Path out = Machine.checkout().resolve("proxy-lab/target/bench");

    @Override
    public Integer call() throws Exception {
        List<String> chosen = !names.isEmpty() ? names : against != null ? List.of("select") : ALL;
        for (String name : chosen) {
            if (!ALL.contains(name)) {
                System.err.println("pghush: there is no workload \"" + name + "\"; " + Words.choices(name, ALL));
                return 2;
            }
        }
        if (requireNonNullElse(rounds, 2) < 2 || requireNonNullElse(starts, 1) < 1) {
            System.err.println("pghush: an interval needs --rounds of 2 or more, and --starts of 1 or more");
            return 2;
        }
        if (!List.of("analyze", "jmh").containsAll(chosen)) {
            measure(chosen);
        }
        if (chosen.contains("analyze")) {
            String table = new LogSpeed().measure(logMegabytes * 1_000_000L);
            System.out.println(table);
            Files.writeString(Files.createDirectories(out).resolve("analyze.txt"), table);
        }
        if (chosen.contains("jmh")) {
            new Runner(new OptionsBuilder()
                            .include(NoticePathBenchmark.class.getName())
                            .addProfiler(GCProfiler.class)
                            .shouldFailOnError(true)
                            .build())
                    .run();
        }
        return 0;
    }

    private void measure(List<String> chosen) throws Exception {
        Stream.of("pgbouncer", "haproxy")
                .filter(peer -> against == null && Machine.find(peer).isEmpty())
                .forEach(peer -> System.err.printf(
                        "%s is not installed and is left out. Install it with: apt-get install %1$s (or: brew install %1$s)%n",
                        peer));
        long began = System.nanoTime();
        List<Result> results = new ArrayList<>();
        List<Footprint> footprints = new ArrayList<>();
        try (Scratch scratch = new Scratch();
                Postgres postgres = new Postgres("autovacuum = off", "max_connections = 400")) {
            Path other = against == null ? null : build(against, scratch);
            Workloads workloads = new Workloads(postgres, scratch);
            for (String name : chosen.stream().filter(Workloads.NAMES::contains).toList()) {
                Workloads.Workload workload = workloads.named(name);
                List<Route> routes = new ArrayList<>(List.of(subject(postgres, workload)));
                routes.addAll(
                        other == null
                                ? workload.rivals()
                                : List.of(Route.pghush(
                                        "pghush at " + against, other, postgres.port(), workload.settings())));
                int restarts = requireNonNullElse(starts, other == null ? 1 : 10);
                results.addAll(new Experiment(
                                workload.loads(), routes, restarts, requireNonNullElse(rounds, restarts > 1 ? 2 : 10))
                        .run());
            }
            if (chosen.contains("footprint")) {
                Workloads.Workload select = workloads.named("select");
                for (Route route : Stream.concat(
                                Stream.of(subject(postgres, select)),
                                workloads.peers().stream().skip(1))
                        .toList()) {
                    footprints.add(Footprint.measure(route, select.loads().get(0)));
                }
            }
            report(new Reports(
                    "PostgreSQL %s, Java %s, %s %s, %d cores, %d s"
                            .formatted(
                                    postgres.version(),
                                    System.getProperty("java.version"),
                                    System.getProperty("os.name"),
                                    System.getProperty("os.arch"),
                                    Runtime.getRuntime().availableProcessors(),
                                    NANOSECONDS.toSeconds(System.nanoTime() - began)),
                    results,
                    footprints));
        }
    }

    private Route subject(Postgres postgres, Workloads.Workload workload) {
        return Route.pghush(
                "pghush",
                Machine.checkout(),
                postgres.port(),
                workload.settings() + "\n" + String.join("\n", settings));
    }

    private void report(Reports reports) throws IOException {
        System.out.println(reports.table());
        for (Result result : reports.results()) {
            if (against != null && result.speed() != null && result.cpu() != null) {
                System.out.printf(
                        "%s against %s: %s. CPU for each %s: %s.%n",
                        result.load(),
                        against,
                        result.speed().verdict("faster", "slower"),
                        result.unit(),
                        result.cpu().verdict("more", "less"));
            }
        }
        Files.createDirectories(out);
        Files.writeString(out.resolve("bench.txt"), reports.table());
        Files.writeString(out.resolve("bench.json"), reports.json());
        Files.writeString(out.resolve("bench.svg"), reports.chart());
        System.err.println("Wrote bench.txt, bench.json and bench.svg in " + out);
    }

    private static Path build(String ref, Scratch scratch) throws IOException {
        System.err.println("Building " + ref + " ...");
        Path tree = Files.createDirectory(scratch.path().resolve("other"));
        String tar = scratch.path().resolve("other.tar").toString();
        Child.run("git", "-C", Machine.checkout().toString(), "archive", "--output", tar, "--end-of-options", ref);
        Child.run("tar", "-xf", tar, "-C", tree.toString());
        Child.run(tree.resolve("pghush").toString(), "--version");
        return tree;
    }
}
