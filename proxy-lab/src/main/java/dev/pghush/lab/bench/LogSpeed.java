package dev.pghush.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.pghush.core.count.Figures;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.LogWrapper;
import dev.pghush.lab.postgres.LoggingPostgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.server.cli.Table;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Times {@code pghush analyze} from start to end on a real server's log, at two sizes and in wrappers, and pgBadger on the smaller. */
final class LogSpeed {
    private static final String PREFIX = "%m [%p] %q%u@%d ";
    private static final Map<String, String> PGBADGER_FORMATS =
            Map.of("log", "stderr", "csv", "csv", "json", "jsonlog");

    private static final List<LogWrapper> WRAPPERS = List.of(
            LogWrapper.JOURNAL_TEXT,
            LogWrapper.DOCKER,
            LogWrapper.CRI,
            LogWrapper.CLOUD_SQL_ARRAY,
            LogWrapper.CLOUDWATCH);

    private final Table table = new Table("llrrrr", "program", "load", "log", "seconds", "MB/s", "peak memory");

    /** {@code bytes} is the smaller size. The larger is ten times that. */
    String measure(long bytes) throws IOException, SQLException, InterruptedException {
        Optional<Path> pgbadger = Machine.find("pgbadger");
        if (pgbadger.isEmpty()) {
            System.err.println("pgbadger is not installed and is left out. Install it with: apt-get install pgbadger");
        }
        try (Scratch scratch = new Scratch()) {
            Path sample = sample(scratch);
            for (String format : LoggingPostgres.FORMATS) {
                byte[] piece = Files.readAllBytes(Path.of(sample + "." + format));
                Path file = scratch.path().resolve("large." + format);
                String[] analyze = {ProxyProcess.launcher(Machine.checkout()).toString(), "analyze", file.toString()};
                time("pghush", format, grow(file, piece, bytes), analyze);
                if (pgbadger.isPresent()) {
                    time(
                            "pgBadger",
                            format,
                            file,
                            pgbadger.get().toString(),
                            "--quiet",
                            "--format",
                            PGBADGER_FORMATS.getOrDefault(format, ""),
                            "--prefix",
                            PREFIX,
                            "--outfile",
                            scratch.path().resolve("report.txt").toString(),
                            file.toString());
                }
                time("pghush", format, grow(file, piece, 10 * bytes), analyze);
                Files.delete(file);
            }
            String log = Files.readString(Path.of(sample + ".log"));
            Path file = scratch.path().resolve("other.log");
            timeOnce("log, with --all", grow(file, log.getBytes(UTF_8), bytes), "--all");
            timeOnce("log, all-different sites", differentSites(file, bytes));
            for (LogWrapper wrapper : WRAPPERS) {
                String load =
                        "log, in " + wrapper.name().toLowerCase(Locale.ROOT).replace('_', ' ');
                // Copies of one export would overlap, so the copies of the log are wrapped together.
                int copies = (int) (bytes / wrapper.wrap(log).length() + 1);
                timeOnce(load, Files.writeString(file, wrapper.wrap(log.repeat(copies))));
            }
        }
        return table.toString();
    }

    /** Floods from a loop and from triggers, among the statements of a server that logs them all. */
    private static Path sample(Scratch scratch) throws IOException, SQLException {
        try (LoggingPostgres server = new LoggingPostgres(PREFIX)) {
            return server.capture(scratch.path(), () -> {
                try (Connection session = Sql.connect(server.postgres().port())) {
                    Sql.value(session, "set log_min_messages = notice; set log_min_duration_statement = 0");
                    for (int round = 0; round < 20; round++) {
                        Sql.value(session, "select flood(600)");
                        for (int row = 0; row < 100; row++) {
                            Sql.value(session, "insert into chatty values (" + row + ", md5(random()::text))");
                        }
                    }
                }
            });
        }
    }

    /** Each notice comes from a function of its own, so that no table and no cache ever has it. */
    private static Path differentSites(Path file, long bytes) throws IOException {
        try (Writer out = Files.newBufferedWriter(file)) {
            for (long site = 0, written = 0; written < bytes; site++) {
                String prefix = "2026-03-01 09:30:00.000 UTC [" + (100 + site % 50) + "] etl@shop ";
                String entry = prefix + "NOTICE:  processing row " + site + " of the nightly batch\n" + prefix
                        + "CONTEXT:  PL/pgSQL function step_" + site + "(integer) line 4 at RAISE\n";
                out.write(entry);
                written += entry.length();
            }
        }
        return file;
    }

    private void timeOnce(String load, Path file, String... options) throws IOException, InterruptedException {
        Stream<String> command =
                Stream.of(ProxyProcess.launcher(Machine.checkout()).toString(), "analyze", file.toString());
        time("pghush", load, file, Stream.concat(command, Stream.of(options)).toArray(String[]::new));
        Files.delete(file);
    }

    private static Path grow(Path file, byte[] piece, long bytes) throws IOException {
        do {
            Files.write(file, piece, CREATE, APPEND);
        } while (Files.size(file) < bytes);
        return file;
    }

    private void time(String program, String format, Path file, String... command)
            throws IOException, InterruptedException {
        System.err.println(
                program + " reads " + Figures.bytes(Files.size(file)) + " of " + file.getFileName() + " ...");
        long start = System.nanoTime();
        long peak = 0;
        try (Child child = new Child(List.of(command), Map.of())) {
            for (; child.alive(); TimeUnit.MILLISECONDS.sleep(20)) {
                try {
                    peak = Math.max(peak, child.residentBytes(true));
                } catch (IOException | NumberFormatException ended) {
                    break;
                }
            }
            child.succeed();
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        table.row(
                program,
                format,
                Figures.bytes(Files.size(file)),
                String.format(Locale.ROOT, "%.1f", seconds),
                String.format(Locale.ROOT, "%.1f", Files.size(file) / 1e6 / seconds),
                (peak >> 20) + " MiB");
    }
}
