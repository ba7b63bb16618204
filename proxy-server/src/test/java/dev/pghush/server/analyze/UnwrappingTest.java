package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The corners of wrappers, and the logs that must fail. */
class UnwrappingTest {
    private static final String PREFIX = "2026-03-01 09:30:00.123 UTC [77] ";
    private static final String ENTRY = PREFIX + "NOTICE:  a\n\tb\n" + PREFIX + "CONTEXT:  c\n";

    private final ReadCounts counts = new ReadCounts();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Mar  1 09:30:00 db1 postgres[77]: ",
                "Mar 01 09:30:00.123456 postgresql@16-main[77]: ",
                "<134>Mar  1 09:30:00 db1 postgres: ",
                "Mar  1 09:30:00 db1 local0.info postgres[77]: ",
                "2026-03-01T10:30:00+0100 db1.example.org postgres[77]: ",
                "Sun 2026-03-01 09:30:00 UTC db1 postgres[77]: ",
                "1772357400.000000 db1 3f2a1b[77]: ",
                "<134>1 2026-03-01T09:30:00Z db1 postgres 77 - [meta a=\"\\]\"][b c=\"d\"] ",
                "shop_db_1  | ",
                "\u001b[33mdb_1     |\u001b[0m ",
                "[pod/shop-0/db] ",
                "2026-03-01T09:30:00.123456789Z "
            })
    void takesOffEachFormOfTag(String tag) throws IOException {
        assertThat(texts(ENTRY.lines().map(line -> tag + line + "\n").collect(joining())))
                .containsExactly("a\nb|c");
        assertThat(counts.warnings(UTF_8)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"\r", "\r\n"})
    void otherLineEndsGiveTheSameEntries(String end) throws IOException {
        assertThat(texts(ENTRY.repeat(2).replace("\n", end))).containsExactly("a\nb|c", "a\nb|c");
    }

    @Test
    void theMixedPiecesOfTwoProcessesAreSortedOut() throws IOException {
        assertThat(texts("""
                Dec 31 23:59:59 db1 postgres[1]: [5-1] NOTICE:  one
                Dec 31 23:59:59 db1 postgres[2]: [5-1] NOTICE:
                Jan  1 00:00:00 db1 postgres[1]: [5-2]  more
                Jan  1 00:00:00 db1 postgres[2]: [5-2]  two
                Jan  1 00:00:00 db1 postgres[2]: [5-3] CONTEXT:  second
                Jan  1 00:00:00 db1 postgres[1]: [5-3]         on
                Jan  1 00:00:00 db1 postgres[1]: [5-4] CONTEXT:  first
                Jan  1 04:00:00 db1 postgres[1]: [6-1] NOTICE:  late
                """)).containsExactly("one more\non|first", "two|second", "late|");
        assertThat(counts.span()).isEqualTo(Duration.parse("PT4H1S"));
    }

    @Test
    void otherContainersAreNeitherNoticesNorUnread() throws IOException {
        String web = "web-1  | INFO:     GET /\nweb-1  | {\"a\":1}\n".repeat(20);

        assertThat(texts(ENTRY.lines()
                        .map(line -> "db-1   | " + line + "\n" + web)
                        .collect(joining())))
                .containsExactly("a\nb|c");
        assertThat(counts.otherProgramsBytes()).isEqualTo(3L * web.length());
        assertThat(counts.faults()).isEmpty();
    }

    @Test
    void azuresMembersBecomeParts() throws IOException {
        List<Entry> entries = read("""
                {"records":[{"time":"2026-03-01T09:30:00Z","properties":{"errorLevel":"ERROR","sqlerrcode":"23505","message":"%sERROR:  a","detail":"b\\nc"}},
                {"time":"2026-03-01T09:30:01Z","properties":{"errorLevel":"WARNING","prefix":"%1$s","message":"d"}}]}
                """.formatted(PREFIX));

        assertThat(entries)
                .map(entry -> entry.level
                        + entry.get(EntryPart.SQLSTATE)
                        + entry.get(EntryPart.MESSAGE)
                        + entry.get(EntryPart.DETAIL))
                .containsExactly("ERROR23505ab\nc", "WARNINGd");
    }

    @Test
    void aLongArrayWithTheNewestFirstIsTurnedRoundAndAllItsBytesAreCounted() throws IOException {
        String log = IntStream.range(0, 30_000)
                .map(i -> 29_999 - i)
                .mapToObj(
                        i -> "{\"timestamp\":\"%s\",\"jsonPayload\":{\"error_severity\":\"NOTICE\",\"message\":\"%d\"}}"
                                .formatted(Instant.ofEpochMilli(1772357400000L + i), i))
                .collect(joining(",", "[", "]"));

        assertThat(texts(log))
                .isEqualTo(IntStream.range(0, 30_000).mapToObj(i -> i + "|").toList());
        assertThat(counts.format()).isEqualTo("jsonlog in a Google Cloud export, newest first");
        assertThat(counts.bytes).isEqualTo(log.length());
    }

    @Test
    void aLogOfWhichMostIsNotReadFailsAndSaysWhatItLooksLike() throws IOException {
        read(ENTRY + "{\"body\":\"NOTICE:  a\"}\n".repeat(50));

        assertThat(counts.faults()).singleElement().asString().startsWith("92.");
        assertThat(counts.warnings(UTF_8)).singleElement().asString().contains("50 lines", "log:4", "look like JSON");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cut or damaged at line 2|[{\"log\":\"%sLOG:  a\\n\"},\n{\"log\":\"",
                "with --all|{\"MESSAGE\":\"%sLOG:  a\"}\n{\"__CURSOR\":\"s\",\"MESSAGE\":null}\n",
                "dropped or folded|%sLOG:  a\nMar  1 09:30:00 db1 postgres[7]: message repeated 9 times: [ NOTICE:  a]\n",
                "dropped or folded|%sLOG:  a\nMar  1 09:30:00 db1 systemd-journald[7]: Suppressed 9 messages from postgresql.service\n",
                "dropped or folded|%sLOG:  a\nMar  1 09:30:00 db1 systemd-journald[7]: Suppressed 9 messages from patroni.service\n",
                "two readings|%setl@shop psql NOTICE:  a\n",
                "two readings|%suser=etl app=psql 3/9 NOTICE:  a\n"
            })
    void whatIsKnownToBeWrongIsAFault(String faultAndLog) throws IOException {
        String[] both = faultAndLog.split("\\|", -1);
        read(both[1].formatted(PREFIX));

        assertThat(counts.faults()).first().asString().contains(both[0]);
    }

    @Test
    void aShuffledExportIsSortedAndGooglesAuditRecordsAreCountedApart() throws IOException {
        List<String> records = new ArrayList<>(exported());
        records.add("{\"logName\":\"cloudaudit\",\"protoPayload\":\"" + "x".repeat(9000) + "\"}\n");
        Collections.shuffle(records, new Random(1));
        assertThat(texts(String.join("", records)))
                .isEqualTo(IntStream.range(0, 50).mapToObj(i -> i + "|" + i).toList());
        assertThat(counts.faults()).isEmpty();
    }

    @Test
    void exportsThatOverlapAndACopyOfAFileAreFaults() throws IOException {
        read(String.join("", exported().subList(0, 60)));
        read(String.join("", exported().subList(40, 100)));
        assertThat(counts.faults()).singleElement().asString().contains("out of order or repeated");

        read(ENTRY.repeat(100));
        read(ENTRY.repeat(100));
        assertThat(counts.faults()).first().asString().contains("count twice");
    }

    /** Cloud SQL has a record for each part of an entry. */
    private static List<String> exported() {
        return IntStream.range(0, 100)
                .mapToObj(i -> "{\"logName\":\"postgres.log\",\"timestamp\":\"%s\",\"textPayload\":\"%s%s:  %d\"}\n"
                        .formatted(
                                Instant.ofEpochMilli(1772357400000L + i),
                                PREFIX,
                                i % 2 == 0 ? "NOTICE" : "CONTEXT",
                                i / 2))
                .toList();
    }

    @Test
    void onePlainNameSettlesAPrefix() throws IOException {
        assertThat(read("%1$sNight Job@shop NOTICE:  a\n%1$setl@shop LOG:  b\n".formatted(PREFIX)))
                .map(entry -> entry.head.user())
                .containsExactly("Night Job", "etl");
        assertThat(counts.faults()).isEmpty();
    }

    @Test
    void aPlainLogThatRunsBackwardIsAFault() throws IOException {
        read(IntStream.range(0, 9)
                .mapToObj(i -> "2026-03-01 09:30:0" + (9 - i) + " UTC [7] LOG:  a\n")
                .collect(joining()));

        assertThat(counts.faults()).singleElement().asString().contains("tac");
    }

    @Test
    void inputPastALimitIsRefused() throws IOException {
        assertThatIOException().isThrownBy(() -> read("[".repeat(100_000))).withMessageContaining("200 deep");
        assertThatIOException()
                .isThrownBy(() -> read("{\"a\":" + "[".repeat(999) + "\n"))
                .withMessageContaining("200 deep");
        assertThatIOException()
                .isThrownBy(() -> read("[{\"log\":\"" + "x".repeat(3 << 20) + "\"}]"))
                .withMessageContaining("2 MiB");
        assertThatIOException()
                .isThrownBy(() -> read(new InputStream() {
                    @Override
                    public int read() {
                        return 'x';
                    }

                    @Override
                    public int read(byte[] into, int offset, int length) {
                        Arrays.fill(into, offset, offset + length, (byte) 'x');
                        return length;
                    }
                }))
                .withMessageContaining("line of more than 64 MiB");
        ByteArrayOutputStream bomb = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bomb)) {
            out.write(new byte[16 << 20]);
        }
        assertThatIOException()
                .isThrownBy(() -> read(new ByteArrayInputStream(
                        bomb.toString(ISO_8859_1).repeat(500).getBytes(ISO_8859_1))))
                .withMessageContaining("1000 times");
    }

    @Test
    void noDamageToAWrapperCostsTheEntryThatFollowsIt() throws IOException {
        String log = """
                Feb 29 09:30:00 db1 postgres[1]: [5-1] NOTICE:  one#012#011two
                <134>1 2026-03-01T09:30:00.5+01:00 db1 postgres 77 - - [5-2] CONTEXT:  c
                2026-03-01T09:30:00.1Z stderr P {"log":"a
                2026-03-01T09:30:00.1Z stderr F b\\n","time":"2026-03-01T09:30:00Z"}
                db-1  | 2026-03-01T09:30:00Z %sapp=a [00000] LOG:  a
                {"MESSAGE":[76,79,71],"__REALTIME_TIMESTAMP":"1772357400000000","records":[{"jsonPayload":{"a":[1]}}]}
                {"properties":{"errorLevel":"LOG","message":"a\\nb","detail":"c"},"time":"1.5"}
                """.formatted(PREFIX);
        Random random = new Random(25);
        for (int round = 0; round < 300; round++) {
            String damaged = Damage.of(log, random);
            assertThat(texts(ENTRY + damaged + "\n[pod/a/b] " + PREFIX + "NOTICE:  whole\n"))
                    .as("%s", damaged)
                    .contains("whole|");
        }
    }

    private List<String> texts(String log) throws IOException {
        return read(log).stream()
                .map(entry -> entry.get(EntryPart.MESSAGE) + "|" + entry.get(EntryPart.CONTEXT))
                .toList();
    }

    private List<Entry> read(String log) throws IOException {
        return read(new ByteArrayInputStream(log.getBytes(UTF_8)));
    }

    private List<Entry> read(InputStream log) throws IOException {
        List<Entry> entries = new ArrayList<>();
        LogReader reader = new LogReader(null, ISO_8859_1, counts, entries::add);
        reader.read("log", log, () -> true);
        reader.finish();
        return entries;
    }
}
