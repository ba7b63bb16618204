package dev.pghush.lab.postgres;

import dev.pghush.lab.os.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A cluster of version 15 or later that writes its log in all three formats. */
public final class LoggingPostgres implements AutoCloseable {
    /** The endings of the files, for stderr, csvlog and jsonlog. */
    public static final List<String> FORMATS = List.of("log", "csv", "json");

    /** Something that makes the server write. */
    public interface Work {
        /** Does it. */
        void run() throws IOException, SQLException;
    }

    private final Postgres postgres;
    private int marks;

    /** Starts one with this {@code log_line_prefix}. */
    public LoggingPostgres(String prefix) throws IOException, SQLException {
        postgres = new Postgres(
                "logging_collector = on",
                "log_destination = 'stderr, csvlog, jsonlog'",
                "log_filename = 'all.log'",
                "log_rotation_size = 0",
                "log_rotation_age = 0",
                "log_line_prefix = '" + prefix + "'");
    }

    /** The server. */
    public Postgres postgres() {
        return postgres;
    }

    /** Copies what the server logs during some work into a folder, and returns the path of the files without their ending. */
    public Path capture(Path folder, Work work) throws IOException, SQLException {
        Map<String, Long> starts = awaitCollector();
        work.run();
        awaitCollector();
        Path stem = folder.resolve("postgresql-" + marks);
        for (Map.Entry<String, Long> start : starts.entrySet()) {
            Files.write(Path.of(stem + "." + start.getKey()), postgres.read(file(start.getKey()), start.getValue()));
        }
        return stem;
    }

    @Override
    public void close() {
        postgres.close();
    }

    /** Logs a mark, waits until each file has it, and returns their sizes. Whatever was logged before is then there too. */
    private Map<String, Long> awaitCollector() throws SQLException {
        String mark = "mark number " + ++marks + ".";
        postgres.sql("do $$ begin raise log '" + mark + "'; end $$");
        Map<String, Long> sizes = new HashMap<>();
        for (String format : FORMATS) {
            String size = "select size from pg_stat_file('" + file(format) + "')";
            String marked = "%s where position('%s' in pg_read_binary_file('%s', greatest(0, size - 8000), 8000)) > 0"
                    .formatted(size, mark, file(format));
            Machine.await("the log to be written", () -> !postgres.sql(marked).isEmpty());
            sizes.put(format, Long.valueOf(postgres.sql(size)));
        }
        return sizes;
    }

    private static String file(String format) {
        return "log/all." + format;
    }
}
