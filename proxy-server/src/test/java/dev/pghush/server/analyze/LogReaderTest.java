package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LogReaderTest {
    private static final String PREFIX = "2026-03-01 09:30:00.123 UTC [77] ";
    private static final String CONTEXT = "PL/pgSQL function f() line 3 at RAISE";

    /** As PostgreSQL 13 writes it, with 24 columns. */
    private static final String CSV = "2026-03-01 09:30:00.123 UTC,\"etl\",\"shop\",77,\"10.0.0.5:4000\",69a40728.4d,1,"
            + "\"SELECT\",2026-03-01 09:29:00 UTC,3/9,0,NOTICE,00000,\"%s\",,,,,\"" + CONTEXT
            + "\",,,,\"psql\",\"client backend\"\n";

    private final ReadCounts counts = new ReadCounts();

    /** PostgreSQL's default, Debian, Amazon RDS, Azure, Cloud SQL, Heroku, and what pgBadger and pganalyze ask for. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            '2026-03-01 09:30:00.000 UTC [77] '                                              | 77          | ''      | ''   | ''
            '2026-03-01 10:30:00.000 CET [77] etl@shop '                                     | 77          | etl     | shop | ''
            '2026-03-01 09:30:00.000 UTC [77] a@b.org@shop '                                 | 77          | a@b.org | shop | ''
            '2026-03-01 09:30:00 UTC:10.0.0.5(4000):etl@shop:[77]:'                          | 77          | etl     | shop | ''
            '2026-03-01 06:30:00 -03:2001:db8::5(4000):etl@shop:[77]:'                       | 77          | etl     | shop | ''
            '2026-03-01 09:30:00 UTC-69a40728.4d-'                                           | 69a40728.4d | ''      | ''   | ''
            '2026-03-01 09:30:00.000 UTC [77]: [5-1] db=shop,user=etl '                      | 77          | etl     | shop | ''
            '2026-03-01 15:00:00 +0530 [77]: [5-1] user=etl,db=shop,app=My App,client=[local] ' | 77       | etl     | shop | My App
            '2026-03-01 09:30:00.000 UTC [77] [user=a@b.org,db=shop,app=[unknown]] '         | 77          | a@b.org | shop | ''
            '2026-03-01 09:30:00.000 UTC rhost=::1(40) app=My App:user=etl:db=shop:'         | ::1(40)etlshopMy App | etl | shop | My App
            '2026-03-01 09:30:00.000 UTC [77] user=etl db=shop app=pgAdmin 4 - DB:shop [00000] ' | 77      | etl     | shop | pgAdmin 4 - DB:shop
            '2026-03-01 09:30:00.000 UTC [77] etl@shop [23505] '                             | 77          | etl     | shop | ''
            '2026-03-01 09:30:00.000 UTC [42P01] [77] u=etl;d=shop;a=a, b [1 of 2]; '        | 77          | etl     | shop | a, b [1 of 2]
            '10.0.0.5 1772357400.000 [77] etl@shop 100% '                                    | 77          | etl     | shop | ''
            ' sql_error_code = 00000 time_ms = "2026-03-01 09:30:00.000 UTC" pid="77" proc_start_time="2026-03-01 09:00:00 UTC" session_id="69a40728.4d" vtid="6/17" tid="0" log_line="1" database="shop" connection_source="10.0.0.5(4000)" user="etl" application_name="psql" ' | 69a40728.4d | etl | shop | psql
            """)
    void findsThePrefixItself(String prefix, String session, String user, String database, String application)
            throws IOException {
        List<Entry> entries = read(null, prefix + "NOTICE:  a\n\tb\n" + prefix + "CONTEXT:  " + CONTEXT + "\n");
        assertThat(entries).hasSize(1);
        EntryHeader head = entries.get(0).head;
        assertThat(Instant.EPOCH.plusNanos(head.time())).isEqualTo("2026-03-01T09:30:00Z");
        assertThat(List.of(head.session(), head.user(), head.database(), head.application()))
                .containsExactly(session, user, database, application);
        assertThat(entries.get(0).get(EntryPart.MESSAGE)).isEqualTo("a\nb");
        assertThat(entries.get(0).get(EntryPart.CONTEXT)).isEqualTo(CONTEXT);
        assertThat(counts.warnings(UTF_8)).isEmpty();
    }

    @Test
    void asksForAPrefixThatItCannotGuessAndTakesItWithItsPadding() throws IOException {
        String log = "etl     |shop|   77 NOTICE:  a\n";
        assertThat(read(null, log)).isEmpty();
        assertThat(counts.warnings(UTF_8))
                .singleElement()
                .asString()
                .contains("1 line, the first at log:1", "--prefix");
        assertThat(read("%-8u|%d|%5p", log))
                .extracting(entry -> entry.head.user() + " " + entry.head.session())
                .containsExactly("etl 77");
    }

    @Test
    void aLongLineThatNearlyFitsAPrefixIsGivenUp() throws IOException {
        assertThat(read("%u%d%a%b%i%h%r!", "x".repeat(1000) + " NOTICE:  a\n")).isEmpty();
    }

    @Test
    void knowsBothFormsOfARemoteNotice() throws IOException {
        List<Entry> entries = read(null, """
                NOTICE:  row 1
                DETAIL:  more
                %1$sLOG:  received message via remote connection: NOTICE:  row 1
                \tDETAIL:  more
                %1$sSTATEMENT:  select dblink('NOTICE:  not this')
                %1$sLOG:  statement: select 'said: NOTICE:  nor this'
                """.formatted(PREFIX));
        assertThat(entries)
                .extracting(entry -> entry.remote + " " + entry.level + " " + entry.get(EntryPart.DETAIL))
                .containsExactly("true NOTICE more", "true NOTICE more", "false LOG ");
        assertThat(entries.subList(0, 2))
                .allMatch(entry -> entry.get(EntryPart.MESSAGE).equals("row 1"));
        assertThat(read("", "NOTICE:  of a server without a prefix\n"))
                .singleElement()
                .matches(entry -> !entry.remote);
    }

    @Test
    void aCsvRecordKeepsItsLineBreaksAndQuotesAndOneThatIsCutCostsNoOther() throws IOException {
        String whole = CSV.formatted("said \"\"hi\"\",\nNOTICE:  twice");
        assertThat(read(null, whole.substring(0, whole.indexOf("hi")) + "\n" + whole))
                .extracting(entry -> entry.get(EntryPart.MESSAGE) + " " + entry.head.client() + " " + entry.background)
                .containsExactly("said \"hi\",\nNOTICE:  twice 10.0.0.5 false");
        assertThat(counts.warnings(UTF_8)).singleElement().asString().contains("1 line, the first at log:1");
    }

    @Test
    void aMalformedCsvRecordLeavesNothingBehindForTheNext() throws IOException {
        String good = CSV.formatted("x".repeat(20_000));
        String start = "2026-03-01 09:30:00.123 UTC,,,";
        assertThat(read(null, start + "a\"b,\"c\n" + good + start + "a\rb,c\n" + good + start + "\"a\"b\n" + good))
                .extracting(entry -> entry.get(EntryPart.MESSAGE).length())
                .containsExactly(20_000, 20_000, 20_000);
        assertThat(counts.warnings(UTF_8)).singleElement().asString().contains("3 lines");
    }

    @Test
    void noDamageToALogCostsTheEntryThatFollowsIt() throws IOException {
        String log = CSV.formatted("a\n\"\"b\"\"") + """
                {"timestamp":"2026-03-01 09:30:00.123 CET","error_severity":"NOTICE","message":"a\\n","file_name":"f.c"}
                %1$s[user=etl,db=shop,app=a b] WARNING:  01000: a
                \tb
                %1$s[user=etl,db=shop,app=a b] LOCATION:  routine, f.c:1
                %1$sLOG:  received message via remote connection: NOTICE:  a
                \tHINT:  b
                2026-03-01 06:30:00 -03:10.0.0.5(4000):etl@shop:[77]:NOTICE:  a
                1772357400.000 69a40728.4d 3/9 NOTICE:  a
                """.formatted(PREFIX);
        Random random = new Random(15);
        for (int round = 0; round < 400; round++) {
            String damaged = Damage.of(log, random);
            assertThat(read(null, damaged + "\n" + CSV.formatted("whole")))
                    .as("%s", damaged)
                    .anyMatch(entry -> entry.get(EntryPart.MESSAGE).equals("whole"));
        }
    }

    @Test
    void anEntryPastTheLimitIsSkippedAndCountedInEachFormat() throws IOException {
        String line = "x".repeat(3 * Entry.MAX_BYTES);
        String lines = ("x".repeat(999) + "\n\t").repeat(1100);
        String log = PREFIX + "NOTICE:  " + line + "\n" + PREFIX + "CONTEXT:  " + CONTEXT + "\n"
                + PREFIX + "NOTICE:  " + lines + "\n"
                + "{\"error_severity\":\"NOTICE\",\"message\":\"" + line + "\"}\n"
                + CSV.formatted(line) + CSV.formatted(lines) + CSV.formatted("small");
        assertThat(read(null, log))
                .extracting(entry -> entry.get(EntryPart.MESSAGE))
                .containsExactly("small");
        assertThat(counts.warnings(UTF_8)).containsExactly("Skipped 5 entries of more than 1 MiB.");
        assertThat(counts.bytes).isEqualTo(log.length());
    }

    @Test
    void theZerosAtTheStartOfATruncatedLogAreNotTakenForAnEncoding() throws IOException {
        assertThat(read(null, "\0".repeat(4096) + CSV.formatted("whole")))
                .extracting(entry -> entry.get(EntryPart.MESSAGE))
                .containsExactly("whole");
    }

    @Test
    void aProcessWithoutAUserIsInTheBackgroundOnlyWhereOthersHaveOne() throws IOException {
        assertThat(read(null, "%1$sNOTICE:  a\n%1$setl@shop NOTICE:  b\n%1$sWARNING:  c\n".formatted(PREFIX)))
                .extracting(entry -> entry.background)
                .containsExactly(false, false, true);
    }

    @Test
    void theClockRunsOnThroughTheEndOfSummerTime() {
        Timestamps times = new Timestamps();
        assertThat(times.nanos("2026-10-25 02:00:01 CET", 0) - times.nanos("2026-10-25 02:59:59 CEST", 0))
                .isEqualTo(2_000_000_000L);
    }

    private List<Entry> read(@Nullable String prefix, String log) throws IOException {
        List<Entry> entries = new ArrayList<>();
        LogReader reader = new LogReader(prefix, ISO_8859_1, counts, entries::add);
        reader.read("log", new ByteArrayInputStream(log.getBytes(UTF_8)), () -> true);
        reader.finish();
        return entries;
    }
}
