package dev.pghush.lab.bench;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Link;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.proxy.Image;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.rules.syntax.Words;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
                    Workloads.NAMES.stream(), Stream.of("warm-up", "footprint", "start", "link", "analyze", "jmh"))
            .toList();

    /** A round of warm-up or link takes twenty seconds or more. */
    private static final int LONG_ROUNDS = 4;

    @Parameters(
            paramLabel = "NAME",
            description =
                    "select, flood, guarded, dblink, muted, bulk, watching, counting, sql, rows, loops, limit, connect, tls, rules, patterns, pacing, warm-up, footprint, start, link, analyze or jmh (default: all, or select with --against).")
    List<String> names = new ArrayList<>();

    @Option(names = "--against", paramLabel = "REF", description = "Compare the checkout with this commit.")
    @Nullable
    String against;

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description =
                    "Rounds after each start (default: 10, or 2 where there are several starts, or 4 for warm-up and link).")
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
            names = "--link-notices",
            paramLabel = "N",
            description = "The notices in a flood across the link (default: ${DEFAULT-VALUE}).")
    int linkNotices = 300_000;

    @Option(
            names = "--out",
            paramLabel = "DIR",
            description = "Where the reports go (default: proxy-lab/target/bench).")
    Path out = Machine.checkout().resolve("proxy-lab/target/bench");

    @Override
    public Integer call() throws Exception {
        List<String> chosen = new ArrayList<>(!names.isEmpty() ? names : against != null ? List.of("select") : ALL);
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
        if (linkNotices < 1) {
            System.err.println("pghush: a flood needs --link-notices of 1 or more");
            return 2;
        }
        for (String name : List.copyOf(chosen)) {
            Optional<String> obstacle = obstacle(name);
            if (obstacle.isPresent() && !names.isEmpty()) {
                System.err.println("pghush: " + name + " cannot run: " + obstacle.get());
                return 2;
            } else if (obstacle.isPresent()) {
                System.err.println(name + " is left out: " + obstacle.get() + ".");
                chosen.remove(name);
            }
        }
        if (!List.of("analyze", "jmh").containsAll(chosen)) {
            Stream.of("pgbouncer", "haproxy")
                    .filter(peer -> against == null && Machine.find(peer).isEmpty())
                    .forEach(peer -> System.err.printf(
                            "%s is not installed and is left out. Install it with: apt-get install %1$s (or: brew install %1$s)%n",
                            peer));
        }
        if (!List.of("link", "analyze", "jmh").containsAll(chosen)) {
            measure(chosen);
        }
        if (chosen.contains("link")) {
            Path report = Files.createDirectories(out).resolve("link.txt");
            if (LinkSpeed.run(requireNonNullElse(rounds, LONG_ROUNDS), linkNotices, String.join("\n", settings), report)
                    != 0) {
                return 1;
            }
            System.out.println(Files.readString(report));
        }
        if (chosen.contains("analyze")) {
            String table = new LogSpeed().measure(logMegabytes * 1_000_000L);
            System.out.println(table);
            Files.writeString(Files.createDirectories(out).resolve("analyze.txt"), table);
        }
        if (chosen.contains("jmh")) {
            new Runner(new OptionsBuilder()
                            .include(MessageBenchmark.class.getName())
                            .addProfiler(GCProfiler.class)
                            .shouldFailOnError(true)
                            .build())
                    .run();
        }
        return 0;
    }

    /** Why a workload cannot run here, if there is a reason. */
    private Optional<String> obstacle(String name) throws IOException {
        if (against != null && List.of("link", "warm-up").contains(name)) {
            return Optional.of("it compares with the peers only, not --against a commit");
        }
        return switch (name) {
            case "link" -> Link.obstacle();
            case "warm-up", "start" -> Image.obstacle();
            default -> Optional.empty();
        };
    }

    private void measure(List<String> chosen) throws Exception {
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
            Optional<Path> runtime = Stream.of("warm-up", "footprint", "start").anyMatch(chosen::contains)
                    ? image(scratch)
                    : Optional.empty();
            List<Route> image = runtime.stream()
                    .map(launcher ->
                            Route.launched("pghush, image", launcher, postgres.port(), String.join("\n", settings)))
                    .toList();
            if (chosen.contains("start")) {
                List<Map.Entry<String, Path>> launchers = new ArrayList<>(List.of(
                        Map.entry("pghush, image", runtime.orElseThrow()),
                        Map.entry("pghush, archive", ProxyProcess.launcher(Machine.checkout()))));
                if (other != null) {
                    launchers.add(Map.entry("archive at " + against, ProxyProcess.launcher(other)));
                }
                results.addAll(StartTime.measure(launchers, postgres.port(), requireNonNullElse(rounds, 10)));
            }
            if (chosen.contains("warm-up")) {
                List<Route> routes = new ArrayList<>(image);
                workloads.peers().stream()
                        .filter(peer -> peer.name().equals("pgbouncer"))
                        .forEach(routes::add);
                results.addAll(new WarmUp(postgres).measure(routes, requireNonNullElse(rounds, LONG_ROUNDS)));
            }
            if (chosen.contains("footprint")) {
                Workloads.Workload select = workloads.named("select");
                List<Route> routes = new ArrayList<>(List.of(subject(postgres, select)));
                routes.addAll(image);
                workloads.peers().stream().skip(1).forEach(routes::add);
                for (Route route : routes) {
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

    /** The launcher of the image's runtime, if that can be made here. */
    private static Optional<Path> image(Scratch scratch) throws IOException {
        Optional<String> obstacle = Image.obstacle();
        if (obstacle.isPresent()) {
            System.err.println("The image's runtime is left out: " + obstacle.get() + ".");
            return Optional.empty();
        }
        System.err.println("Assembling and training the image's runtime ...");
        return Optional.of(Image.assemble(scratch.path().resolve("image")));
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
