package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import de.siegmar.fastcsv.reader.CsvReader;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.LogWrapper;
import dev.pghush.lab.postgres.LoggingPostgres;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code analyze} gives the figures of a real server's plain log, whatever has been put around it. */
@Tag("system")
class WrappedLogsIT extends Rig {
    private static final int SESSIONS = 8;
    private static final List<String> TEMPLATES =
            List.of("TraditionalFileFormat", "FileFormat", "SyslogProtocol23Format");
    private static final List<String> CSV_COLUMNS =
            List.of(("log_time user_name database_name process_id connection_from session_id"
                            + " session_line_num command_tag session_start_time virtual_transaction_id transaction_id error_severity"
                            + " sql_state_code message detail hint internal_query internal_query_pos context query query_pos location"
                            + " application_name backend_type")
                    .split(" ", -1));

    private static Scratch syslog;
    private static Child rsyslog;
    private static LoggingPostgres server;

    /** The server gets a /dev of its own, in which log leads to the test's rsyslog. */
    @BeforeAll
    static void start() throws Exception {
        syslog = new Scratch();
        Machine.handOver(syslog.path());
        StringBuilder config = new StringBuilder("""
                module(load="imuxsock" SysSock.Use="off")
                input(type="imuxsock" Socket="%s/socket")
                """.formatted(syslog.path()));
        TEMPLATES.forEach(name -> config.append(
                "action(type=\"omfile\" file=\"%s/%s\" template=\"RSYSLOG_%2$s\")\n".formatted(syslog.path(), name)));
        rsyslog = new Child(
                Machine.unprivileged(
                        Machine.require("rsyslogd"),
                        "-n",
                        "-iNONE",
                        "-f",
                        syslog.write("conf", config.toString()).toString()),
                Map.of());
        Machine.await("rsyslog to listen", () -> Files.exists(syslog.path().resolve("socket")));

        server = new LoggingPostgres("%m [%p] ");
        Postgres postgres = server.postgres();
        postgres.sql("""
                create role etl superuser login;
                alter role etl set log_min_messages = notice;
                create table orders (id int primary key);
                insert into orders values (1);
                create function untidy(depth int) returns void language plpgsql as $$ begin
                  if depth > 0 then execute format(E'select untidy(%s),\\n\\n ''"quoted", a | b''', depth - 1); return; end if;
                  for i in 1..40 loop raise notice E'für "%",\\n\\tNOTICE:  order #012', md5(i::text) using detail = repeat('wörd ', 400) || 'end'; end loop;
                  raise notice '%', repeat('x', 20000) using hint = repeat('y', 1000);
                end $$""");
        postgres.sql("alter system set log_connections = on");
        postgres.stop("fast");
        String script = """
                set -e; cd "$1"; mkdir real dev
                mount --rbind /dev real
                ln -s "$1/real/null" "$1/real/zero" "$1/real/urandom" "$1/real/shm" dev
                ln -s "$1/socket" dev/log
                mount --bind dev /dev
                exec unshare --map-user=65534 --map-group=65534 "$2" --pgdata "$3" --log "$3/server.log" --wait \\
                  --options '-c log_destination=stderr,csvlog,jsonlog,syslog' start
                """;
        new Child(
                        Machine.unprivileged(
                                "unshare",
                                "--map-root-user",
                                "--mount",
                                "sh",
                                "-c",
                                script,
                                "-",
                                syslog.path().toString(),
                                postgres.client("pg_ctl"),
                                postgres.socketDirectory() + "/data"),
                        Map.of("LC_ALL", "C"))
                .succeed();
    }

    @AfterAll
    static void stop() {
        server.close();
        rsyslog.close();
        syslog.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '%m [%p] %q%u@%d '                      | UTC              | C           | default | on  | on
            '%m rhost=%r app=%a:user=%u:db=%d:'     | Asia/Kathmandu   | de_DE.UTF-8 | verbose | off | on
            '%t [%p] user=%u,db=%d,app=%a [%e] '    | America/New_York | ko_KR.UTF-8 | default | on  | off
            """)
    void rsyslogAndEachWrapperGiveThePlainFiguresOfManySessions(
            String prefix, String zone, String language, String verbosity, String numbers, String split)
            throws Exception {
        configure(prefix, zone, numbers, split);
        Path logs = capture("set lc_messages = '" + language + "'; set log_error_verbosity = " + verbosity);
        String text = Files.readString(Path.of(logs + ".log"));
        Map<String, Object> plain = analyze(logs + ".log");

        assertThat(rows(plain, "site", "notices", "user", "database"))
                .contains("flood:4 " + 150 * SESSIONS + " etl postgres", "untidy:3 " + 40 * SESSIONS + " etl postgres");
        assertThat(rows(plain, "site", "notices")).isEqualTo(rows(analyze(logs + ".csv"), "site", "notices"));
        assertThat(rows(plain, "application")).containsOnly(prefix.contains("%a") ? "Night loader" : "");
        for (String template : TEMPLATES) {
            Map<String, Object> read = analyze(syslog.path().resolve(template).toString());
            // Unless the server splits them, rsyslog cuts the longest notices. Those then count as unread.
            assertThat(figures(read))
                    .as(template)
                    .isEqualTo(figures(plain).stream()
                            .filter(row -> split.equals("on") || !row.startsWith("untidy:4"))
                            .toList());
            assertThat(read).containsEntry("log_format", "stderr in syslog or journalctl");
            assertThat((int) read.get("unread_log_bytes") / 8000).isEqualTo(split.equals("on") ? 0 : SESSIONS);
        }
        for (LogWrapper wrapper : LogWrapper.values()) {
            // The journal's text shows a tab within a line as spaces, and AlloyDB's stand-in drops the tabs between
            // lines.
            boolean exact = !List.of(LogWrapper.JOURNAL_TEXT, LogWrapper.JOURNAL_REVERSED, LogWrapper.ALLOYDB)
                    .contains(wrapper);
            String log = exact ? text : text.replace("\t\tNOTICE", "\t-notice");
            Map<String, Object> expected =
                    exact ? plain : analyze(scratch.write("plain", log).toString());
            Map<String, Object> read =
                    analyze(scratch.write("wrapped", wrapper.wrap(log)).toString());
            assertThat(figures(read)).as("%s", wrapper).isEqualTo(figures(expected));
            assertThat(rows(read, "first_seen", "last_seen", "suppressible_bytes"))
                    .as("%s", wrapper)
                    .isEqualTo(rows(expected, "first_seen", "last_seen", "suppressible_bytes"));
            assertThat(read).as("%s", wrapper).containsEntry("unread_log_bytes", 0);
        }
    }

    @Test
    void withoutAPrefixSyslogsOwnTimeAndProcessServe() throws Exception {
        configure("", "UTC", "on", "on");
        Path logs = capture("select");
        Map<String, Object> json = analyze(logs + ".json");

        for (String template : TEMPLATES) {
            Map<String, Object> read = analyze(syslog.path().resolve(template).toString());
            assertThat(rows(read, "site", "notices", "bytes"))
                    .as(template)
                    .isEqualTo(rows(json, "site", "notices", "bytes"));
            // The oldest form has no zone.
            assertThat(Duration.between(Instant.parse(rows(read, "first_seen").get(0)), Instant.now())
                            .abs())
                    .isLessThan(template.startsWith("Traditional") ? Duration.ofHours(15) : Duration.ofMinutes(10));
        }
    }

    @Test
    void csvlogAndJsonlogAreReadInContainersCompressedAndFromCloudNativePg() throws Exception {
        configure("%m [%p] ", "Europe/Berlin", "on", "on");
        Path logs = capture("select");
        List<String> plain = figures(analyze(logs + ".csv"));

        StringBuilder pod = new StringBuilder();
        try (var records = CsvReader.builder().ofCsvRecord(Path.of(logs + ".csv"))) {
            for (var row : records) {
                Map<String, String> record = new LinkedHashMap<>();
                CSV_COLUMNS.forEach(column -> record.put(column, row.getField(record.size())));
                record.values().removeIf(String::isEmpty);
                pod.append(
                                "{\"level\":\"info\",\"ts\":1772357400.5,\"logger\":\"wal-archive\",\"msg\":\"Archived WAL file\"}\n")
                        .append(
                                "{\"level\":\"info\",\"logger\":\"postgres\",\"msg\":\"record\",\"logging_pod\":\"shop-1\",\"record\":")
                        .append(JSON.std.asString(record))
                        .append("}\n");
            }
        }
        for (String log : List.of(
                pod.toString(), Files.readString(Path.of(logs + ".csv")), Files.readString(Path.of(logs + ".json")))) {
            assertThat(figures(analyze(scratch.write("plain", log).toString()))).isEqualTo(plain);
            for (LogWrapper wrapper :
                    List.of(LogWrapper.CRI, LogWrapper.DOCKER, LogWrapper.KUBECTL, LogWrapper.COMPOSE)) {
                assertThat(figures(analyze(
                                scratch.write("wrapped", wrapper.wrap(log)).toString())))
                        .as("%s of %.20s", wrapper, log)
                        .isEqualTo(plain);
            }
        }

        for (String packer : List.of("gzip", "bzip2", "xz", "zstd")) {
            Path folder = Files.createDirectories(scratch.path().resolve(packer).resolve("below"));
            Path packed = folder.resolve("log");
            String twoStreams = "{ head -c 99999 \"$2\" | $1; tail -c +100000 \"$2\" | $1; } >\"$3\"";
            Child.run("sh", "-c", twoStreams, "-", packer, logs + ".csv", packed.toString());
            assertThat(figures(analyze(scratch.path().resolve(packer).toString())))
                    .as(packer)
                    .isEqualTo(plain);

            byte[] bytes = Files.readAllBytes(packed);
            Printed cut = pghush(
                    "analyze",
                    Files.write(packed, Arrays.copyOf(bytes, bytes.length - 200))
                            .toString());
            assertThat(cut.status()).as(packer).isOne();
            assertThat(cut.err()).contains("cut or damaged " + packer);
        }

        Printed twice = pghush("analyze", logs + ".csv", logs + ".json");
        assertThat(twice.status()).isOne();
        assertThat(twice.err()).contains("count twice");
    }

    @Test
    @SuppressWarnings("unchecked")
    void allRanksWhatFillsARealLogAndShowsNoLiteral() throws Exception {
        configure("%m [%p] %q%u@%d ", "UTC", "on", "on");
        Postgres postgres = server.postgres();
        postgres.sql("create database stale template template0 locale 'de_DE.UTF-8'");
        postgres.sql("update pg_database set datcollversion = '1' where datname = 'stale'");
        Path logs = server.capture(scratch.path(), () -> {
            for (int i = 0; i < 5; i++) {
                Wire session = login(postgres.port(), "database", "stale");
                session.query("checkpoint");
                session = login(postgres.port());
                for (String sql : List.of(
                        "insert into orders values (1) -- secret",
                        "select 'se\"cret secret: %d'::int",
                        "do $$ begin raise exception 'no secret %d'; end $$",
                        "set log_statement = 'all'",
                        "select 'secret', $x$secret$x$, %d",
                        "set log_statement = 'none'; set log_min_duration_statement = 0",
                        "select E'\\'secret\n', %d as slow",
                        "set lc_messages = 'de_DE.UTF-8'",
                        "select $$secret$$",
                        "select 'secret'::date")) {
                    session.query(sql.replace("%d", "77" + i));
                }
            }
        });

        for (String format : LoggingPostgres.FORMATS) {
            Map<String, Object> report = analyze(logs + "." + format);
            List<Map<String, Object>> lines = (List<Map<String, Object>>) report.get("repeated_lines");
            assertThat(lines)
                    .map(line -> line.get("kind") + " " + line.get("count") + " " + line.get("wording"))
                    .as(format)
                    .contains(
                            "duplicate-key 5 duplicate key value violates unique constraint \"...\"",
                            "error 5 invalid input syntax for type integer: ...",
                            "error 5 PL/pgSQL function inline_code_block line 1 at RAISE",
                            "statement 5 select ?, ?, ?",
                            "slow-statement 5 select ?, ? as slow",
                            "checkpoint 5 checkpoint complete: ...",
                            "collation 5 database \"...\" has a collation version mismatch");
            assertThat(lines).map(line -> line.get("wording")).contains("connection authorized: ...");
            assertThat(lines).map(line -> -(int) line.get("log_bytes")).isSorted();
            assertThat(report).containsEntry("log_bytes", (int) Files.size(Path.of(logs + "." + format)));
            assertThat(pghush("analyze", "--all", "--limit", "99", logs + "." + format)
                            .out())
                    .contains(
                            "log_statement",
                            "log_connections",
                            "REFRESH COLLATION VERSION",
                            format.equals("log") ? "" : "23505")
                    .doesNotContain("cret");
        }
    }

    private void configure(String prefix, String zone, String numbers, String split) throws SQLException {
        Postgres postgres = server.postgres();
        postgres.sql("alter system set log_line_prefix = '" + prefix + "'");
        postgres.sql("alter system set log_timezone = '" + zone + "'");
        postgres.sql("alter system set syslog_sequence_numbers = " + numbers);
        postgres.sql("alter system set syslog_split_messages = " + split);
        String loaded = postgres.sql("select pg_conf_load_time() from pg_reload_conf()");
        Machine.await(
                "the reload", () -> !postgres.sql("select pg_conf_load_time()").equals(loaded));
    }

    /** Runs the sessions at once. Afterwards rsyslog's files have what they logged, and nothing older. */
    private Path capture(String settings) throws IOException, SQLException {
        return server.capture(scratch.path(), () -> {
            awaitSyslog();
            for (String template : TEMPLATES) {
                Files.write(syslog.path().resolve(template), new byte[0]);
            }
            List<Wire> sessions = new ArrayList<>();
            for (int i = 0; i < SESSIONS; i++) {
                sessions.add(login(server.postgres().port(), "user", "etl", "application_name", "Night loader"));
                sessions.get(i).query(settings);
            }
            sessions.stream()
                    .map(session -> CompletableFuture.runAsync(() -> work(session), task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
            awaitSyslog();
        });
    }

    private static void work(Wire session) {
        try {
            for (String sql : List.of(
                    "select flood(150)",
                    "select untidy(1)",
                    "insert into orders values (1)",
                    "drop table if exists t")) {
                session.query(sql);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void awaitSyslog() throws SQLException {
        String mark = "sync" + System.nanoTime();
        server.postgres().sql("do $$ begin raise log '" + mark + "'; end $$");
        for (String template : TEMPLATES) {
            Machine.await(
                    "rsyslog to write",
                    () -> new String(Files.readAllBytes(syslog.path().resolve(template)), UTF_8)
                            .contains(mark + "'; end $$"));
        }
    }

    private Map<String, Object> analyze(String file) throws IOException {
        Printed printed = pghush("analyze", "--json", "--all", file);
        assertThat(printed.status()).as(printed.err()).isZero();
        return JSON.std.mapFrom(printed.out());
    }

    private static List<String> figures(Map<String, Object> report) {
        return rows(
                report,
                "site",
                "severity",
                "notices",
                "bytes",
                "user",
                "database",
                "application",
                "caller",
                "template");
    }

    @SuppressWarnings("unchecked")
    private static List<String> rows(Map<String, Object> report, String... members) {
        return ((List<Map<String, Object>>) report.get("offenders"))
                .stream()
                        .map(row -> String.join(
                                " ",
                                Stream.of(members)
                                        .map(name -> String.valueOf(row.get(name)))
                                        .toList()))
                        .toList();
    }
}
