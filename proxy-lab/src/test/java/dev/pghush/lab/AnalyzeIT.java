package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.LoggingPostgres;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code analyze} on what a real server has logged. */
class AnalyzeIT extends Rig {
    private static final List<String> FORMATS = LoggingPostgres.FORMATS;
    private static final String LAUNCHER =
            ProxyProcess.launcher(Machine.checkout()).toString();

    private static LoggingPostgres server;

    @BeforeAll
    static void startServer() throws Exception {
        server = new LoggingPostgres("%m [%p] %q[user=%u,db=%d,app=%a] ");
        server.postgres().sql("""
                create extension postgres_fdw;
                create role etl superuser login;
                alter role etl set log_min_messages = info;
                create schema billing;
                create function billing.sync(depth int) returns void language plpgsql as $$ begin
                  if depth > 0 then execute format(E'select billing.sync(%s),\\n ''"quoted", and so on''', depth - 1); return; end if;
                  for i in 1..150 loop raise notice E'für "%@example.org",\\n\\tNOTICE:  on two lines', md5(i::text); end loop;
                end $$""");
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"default", "verbose"})
    void eachFormatGivesTheProxysSitesAndCountsAndItsBytesWithinFivePercent(String verbosity) throws Exception {
        Hush proxy = proxy(server.postgres().port(), "mode = observe");
        Path logs =
                server.capture(scratch.path(), () -> workload(proxy.port(), "set log_error_verbosity = " + verbosity));
        // Only a verbose log has the place in the server's source.
        Map<String, Map<String, Object>> live = bySite(offenders(proxy), verbosity.equals("verbose"));
        assertThat(live).hasSize(8);
        for (String format : FORMATS) {
            Printed analyzed = pghush("analyze", "--json", logs + "." + format);
            assertThat(analyzed.err()).as(format).isEmpty();
            Map<String, Map<String, Object>> logged = bySite(rows(analyzed), verbosity.equals("verbose"));
            assertThat(logged.keySet()).as(format).isEqualTo(live.keySet());
            live.forEach((site, row) -> {
                assertThat(logged.get(site).keySet()).containsAll(row.keySet());
                assertThat(number(logged.get(site), "log_bytes")).isPositive();
                for (String same : List.of("notices", "template", "caller", "source", "flood")) {
                    assertThat(logged.get(site).get(same))
                            .as("%s of %s in %s", same, site, format)
                            .isEqualTo(row.get(same));
                }
                assertThat(number(logged.get(site), "bytes"))
                        .as("%s in %s", site, format)
                        .isCloseTo(number(row, "bytes"), withinPercentage(5));
            });
        }
    }

    @Test
    void aCallersLogShowsTheNoticesOfItsLinks() throws Exception {
        int port = server.postgres().port();
        server.postgres().sql("""
                create view flooding as select flood(200) as n;
                create server far foreign data wrapper postgres_fdw options (host '127.0.0.1', port '%d', dbname 'postgres');
                create user mapping for postgres server far options (user 'postgres');
                create foreign table far_flood (n int) server far options (table_name 'flooding')""".formatted(port));
        Path logs = server.capture(scratch.path(), () -> {
            Wire caller = login(port);
            assertThat(error(caller.query("select * from far_flood, dblink('"
                            + server.postgres().link(port)
                            + "', $$ select flood(400) + say('notice', 'another thing', 7) $$) as t(n int)")))
                    .isEqualTo("no error");
        });
        boolean inEveryFormat = Integer.parseInt(server.postgres().sql("show server_version_num")) >= 190000;
        for (String format : inEveryFormat ? FORMATS : List.of("log")) {
            assertThat(rows(pghush("analyze", "--json", logs + "." + format)))
                    .as(format)
                    .map(row -> row.get("site") + " " + row.get("notices") + " " + row.get("template"))
                    .containsExactly(
                            "(remote) 600 processing row <n> of the nightly batch", "(remote) 7 another thing");
        }
        String rules = Machine.checkout().resolve("config/dblink.conf").toString();
        assertThat(pghush("analyze", "--config", rules, logs + ".log").out())
                .contains("607 notices came from other servers")
                .containsPattern("links +607 ");
        assertThat(pghush("analyze", "--suggest", logs + ".log").out())
                .contains("match { application = [\"dblink\"] }, level = warning")
                .doesNotContain("processing row", "another thing");
    }

    @Test
    @Tag("any-server")
    void saysWhatRulesWouldHaveCutOnTheLogsClockAndSuggestsOnesThatCutIt() throws Exception {
        // Ten notices a second for 100 seconds, in two files that are named with the newer one first.
        List<String> entries = Stream.iterate(0, i -> i + 1)
                .limit(1000)
                .map(i -> """
                        2026-03-01 09:%02d:%02d.%d00 UTC [7] etl@shop NOTICE:  loading order %d
                        2026-03-01 09:%1$02d:%2$02d.%3$d00 UTC [7] etl@shop CONTEXT:  PL/pgSQL function load() line 4 at RAISE
                        """.formatted(i / 600, i / 10 % 60, i % 10, i))
                .toList();
        String newer = scratch.write("pg.log", String.join("", entries.subList(500, 1000)))
                .toString();
        String older = scratch.write("pg.log.1", String.join("", entries.subList(0, 500)))
                .toString();
        Path slow = scratch.write(
                "slow.conf", "pghush.rules = [{ name = slow, action = rate-limit, rate = \"1/s\", burst = 1 }]");
        assertThat(pghush("analyze", "--config", slow.toString(), newer, older).out())
                .contains("100.0% of the log", "estimate", "2026-03-01T09:00:00Z", "load:4", "WOULD CUT")
                .containsPattern("slow +900 ");
        Map<String, Object> row =
                rows(pghush("analyze", "--json", newer, older)).get(0);
        assertThat(row).containsEntry("first_seen", "2026-03-01T09:00:00Z").containsEntry("suppressible_bytes", 0);
        assertThat(((Number) row.get("projected_monthly_gb")).doubleValue())
                .isCloseTo(number(row, "bytes") / 1e9 * 30 * 86_400 / 99.9, withinPercentage(1));

        Path mute = scratch.write("mute.conf", "pghush.mutes = [{ name = quiet, match.user = etl, level = warning }]");
        assertThat(pghush("analyze", "--config", mute.toString(), newer, older).out())
                .containsPattern("quiet +1000 ");
        Path suggested = scratch.write(
                "suggested.conf", pghush("analyze", "--suggest", newer, older).out());
        assertThat(pghush("analyze", "--config", suggested.toString(), newer, older)
                        .out())
                .containsPattern("hush-load-\\w+ +1000 ");
    }

    @Test
    @Tag("any-server")
    void aLogAsPeopleKeepItGivesTheCleanResultOrNamesTheCause() throws Exception {
        Path logs =
                server.capture(scratch.path(), () -> workload(server.postgres().port(), "select"));
        Random random = new Random(15);
        for (String format : FORMATS) {
            String text = Files.readString(Path.of(logs + "." + format));
            byte[] bytes = text.getBytes(UTF_8);
            List<String> clean = counts(analyze(bytes));
            assertThat(clean).hasSize(8);

            for (byte[] kept : List.of(
                    ("\ufeff" + text.replace("\n", "\r\n")).getBytes(UTF_8),
                    text.replace('\n', '\r').getBytes(UTF_8),
                    text.getBytes(UTF_16),
                    text.getBytes(UTF_16LE),
                    ("\0".repeat(2 << 20) + text).getBytes(UTF_8),
                    gzip(bytes))) {
                Printed analyzed = analyze(kept);
                assertThat(counts(analyzed)).as(format).isEqualTo(clean);
                assertThat(analyzed.err()).isEmpty();
            }
            Printed latin = analyze(text.getBytes(ISO_8859_1));
            assertThat(counts(latin)).as(format).isEqualTo(clean);
            assertThat(latin.err()).contains("not UTF-8", "--encoding");

            for (int i = 0; i < 5; i++) {
                int cut = bytes.length / 2 + random.nextInt(bytes.length / 4);
                Printed rotated =
                        analyze(Arrays.copyOfRange(bytes, cut, bytes.length), gzip(Arrays.copyOf(bytes, cut)));
                assertThat(counts(rotated)).as("%s, rotated at %d", format, cut).isEqualTo(clean);
            }

            String others = """
                    2026-03-01 09:30:00,123 INFO: no action. I am the leader
                    {"level":"info","msg":"backup done"}
                    \tat org.example.Main.main(Main.java:1)
                    psql:load.sql:3: NOTICE:  relation "t" already exists, skipping
                    """;
            int between = text.lastIndexOf('\n', text.indexOf("processing row 9 of")) + 1;
            Printed mixed = analyze((text.substring(0, between) + others + text.substring(between)).getBytes(UTF_8));
            assertThat(counts(mixed)).as(format).isEqualTo(clean);
            assertThat(mixed.err()).contains("Could not read 4 lines", "other programs");

            String middle = text.substring(text.indexOf("row 100 of"), text.indexOf("row 300 of"));
            Printed cut = analyze(middle.getBytes(UTF_8));
            assertThat(counts(cut).get(0)).as(format).startsWith("flood:4 199 ");
            assertThat(cut.err()).contains("Could not read", "middle of a line");

            byte[] packed = gzip(bytes);
            assertThat(analyze(Arrays.copyOf(packed, packed.length / 2)).err()).contains("cut or damaged gzip");
        }
    }

    @Test
    @Tag("system")
    void aTranslatedServerGivesTheSameSites() throws Exception {
        int port = server.postgres().port();
        List<String> english = counts(analyze(Files.readAllBytes(
                Path.of(server.capture(scratch.path(), () -> workload(port, "select")) + ".log"))));
        for (String language : List.of("de_DE", "ko_KR")) {
            Path logs =
                    server.capture(scratch.path(), () -> workload(port, "set lc_messages = '" + language + ".UTF-8'"));
            String text = Files.readString(Path.of(logs + ".log"));
            assertThat(text.contains("] NOTICE:")).as("it is translated").isFalse();
            Charset legacy = Charset.forName(language.equals("ko_KR") ? "EUC-KR" : "ISO-8859-15");
            Path old = Files.write(scratch.path().resolve("old.log"), text.getBytes(legacy));
            for (Printed analyzed : Stream.concat(
                            FORMATS.stream().map(format -> pghush("analyze", "--json", logs + "." + format)),
                            Stream.of(pghush("analyze", "--json", "--encoding", legacy.name(), old.toString())))
                    .toList()) {
                assertThat(counts(analyzed))
                        .as(language)
                        .map(AnalyzeIT::withoutTemplate)
                        .containsExactlyInAnyOrderElementsOf(
                                english.stream().map(AnalyzeIT::withoutTemplate).toList());
            }
        }
    }

    @Test
    void aLogWithoutNoticesGetsTheStatementThatShowsThem() throws Exception {
        int port = server.postgres().port();
        server.postgres().sql("create role \"Night Job\" login");
        Path quiet = server.capture(
                scratch.path(), () -> login(port, "user", "Night Job").query("select flood(3); select 1/0"));
        Printed advice = pghush("analyze", quiet + ".csv");
        assertThat(advice.status()).isZero();
        server.postgres()
                .sql(advice.out()
                        .lines()
                        .filter(line -> line.contains("ALTER ROLE"))
                        .collect(joining()));
        Path loud = server.capture(
                scratch.path(), () -> login(port, "user", "Night Job").query("select flood(3)"));
        assertThat(counts(pghush("analyze", "--json", loud + ".csv")))
                .singleElement()
                .asString()
                .startsWith("flood:4 3 ");
    }

    @Test
    @Tag("any-server")
    void whatIsNoLogIsRefusedWithItsCause() throws Exception {
        assertThat(List.of(
                        pghush(
                                "analyze",
                                Files.createDirectory(scratch.path().resolve("empty"))
                                        .toString()),
                        pghush("analyze", scratch.path() + "/none.log"),
                        analyze("PK\3\4".getBytes(UTF_8)),
                        analyze("GET /index.html 200\n".getBytes(UTF_8))))
                .allMatch(refused -> refused.status() == 1 && refused.out().isEmpty())
                .map(Printed::err)
                .satisfiesExactly(
                        err -> assertThat(err).contains("no file in the folder"),
                        err -> assertThat(err).contains("there is no file"),
                        err -> assertThat(err).contains("unzip -p"),
                        err -> assertThat(err).contains("not stderr, csvlog or jsonlog"));
    }

    @Test
    @Tag("process")
    void aPipeOfEverNewSessionsAndSitesIsReadInASmallHeapWithProgressOnATerminal() throws Exception {
        String lines = Stream.of(
                        "NOTICE:  hello",
                        "DETAIL:  " + "x".repeat(2000),
                        "CONTEXT:  PL/pgSQL function f&() line 4 at RAISE")
                .map(text -> "2026-03-01 09:30:00.000 UTC [&] u&@shop " + text)
                .collect(joining("\\n"));
        Path script = scratch.write("pipe.sh", "seq 40000 | sed 's|.*|" + lines + "|' | " + LAUNCHER + " analyze -");
        String output = own(new Child(
                        List.of("script", "--quiet", "--return", "--command", "sh " + script, "/dev/null"),
                        Map.of("JAVA_OPTS", "-Xmx40m")))
                .succeed();
        assertThat(output).contains("\r\u001b[KRead ", "40000 notices");
    }

    private void workload(int port, String setting) throws IOException {
        Wire etl = login(port, "user", "etl", "application_name", "Night loader");
        for (String sql : List.of(
                setting,
                "select flood(600)",
                "select billing.sync(3)",
                "select say('warning', 'the disk is 91% full', 120), say('info', 'done', 2)",
                "begin; insert into chatty select generate_series(1, 60); commit",
                "do $$ begin for i in 1..5 loop raise notice 'step %', i; end loop; end $$",
                "create table if not exists chatty (id int)",
                "drop table if exists nothing")) {
            assertThat(error(etl.query(sql))).isEqualTo("no error");
        }
    }

    private Printed analyze(byte[]... files) throws IOException {
        String[] arguments = Arrays.copyOf(new String[] {"analyze", "--json"}, 2 + files.length);
        for (int i = 0; i < files.length; i++) {
            arguments[2 + i] =
                    Files.write(scratch.path().resolve("kept." + i), files[i]).toString();
        }
        return pghush(arguments);
    }

    @SuppressWarnings("unchecked")
    private static List<Map<String, Object>> rows(Printed analyzed) throws IOException {
        assertThat(analyzed.status()).as(analyzed.err()).isZero();
        return (List<Map<String, Object>>) JSON.std.mapFrom(analyzed.out()).get("offenders");
    }

    private static List<String> counts(Printed analyzed) throws IOException {
        return rows(analyzed).stream()
                .map(row -> row.get("site") + " " + row.get("notices") + " | " + row.get("bytes") + " "
                        + row.get("template"))
                .toList();
    }

    private static String withoutTemplate(String count) {
        return count.substring(0, count.indexOf('|'));
    }

    private static Map<String, Map<String, Object>> bySite(List<Map<String, Object>> rows, boolean serverPlaces) {
        return rows.stream()
                .collect(toMap(
                        row -> Stream.of(
                                        serverPlaces || !row.get("function").equals("") ? "site" : "template",
                                        "severity",
                                        "user",
                                        "database",
                                        "application")
                                .map(key -> String.valueOf(row.get(key)))
                                .collect(joining(" ")),
                        row -> row));
    }

    private static long number(Map<String, Object> row, String key) {
        return ((Number) row.get(key)).longValue();
    }

    private static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(plain);
        }
        return packed.toByteArray();
    }
}
